"""Extracts code blocks, commands and links from the README and the pages in docs/."""

import re
from itertools import pairwise
from typing import NamedTuple

from markdown_it import MarkdownIt

from tests.support.project import ROOT

PAGES = ["README.md", *sorted(p.relative_to(ROOT).as_posix() for p in ROOT.glob("docs/**/*.md"))]
_SHELLS = ("sh", "bash", "shell", "console")
_MARKDOWN = MarkdownIt("commonmark").enable("table")


class Command(NamedTuple):
    """A shell command that a page shows."""

    text: str
    status: int
    """The expected exit status: 0, unless the command has a comment such as `# exits 1`."""


class File(NamedTuple):
    """A code block whose first line is a comment that names a file."""

    name: str
    text: str


def tokens(page):
    return _MARKDOWN.parse((ROOT / page).read_text("utf-8"))


def inline(page, kind):
    """Return a page's inline Markdown tokens of one type, such as "link_open"."""
    return [part for token in tokens(page) for part in token.children or () if part.type == kind]


def steps(page):
    """Yield each `Command` and `File` that a page shows, in order."""
    for block in (token for token in tokens(page) if token.type in ("fence", "code_block")):
        if block.info in _SHELLS:
            for line in block.content.replace("\\\n", " ").splitlines():
                text, _, comment = f" {line}".partition(" # ")
                status = re.search(r"exits (\d)", comment)
                if text := text.strip():
                    yield Command(text, int(status[1]) if status else 0)
        elif named := re.match(r"(?:#|//) ([\w/-]+\.\w+)\n", block.content):
            yield File(named[1], block.content)
        else:
            has_command = re.search(r"^(\$ )?voice-?lab ", block.content, re.M)
            assert not has_command, f"{page}: A code block has a command. Mark the block as sh."


def commands(page):
    return [step for step in steps(page) if isinstance(step, Command)]


def anchors(page):
    """Return the link anchors that GitHub gives to a page's headings."""
    titles = (text.content for tag, text in pairwise(tokens(page)) if tag.type == "heading_open")
    return {re.sub(r"[^\w\- ]", "", title.lower()).replace(" ", "-") for title in titles}


def links(page):
    """Return the target of every link and image on a page."""
    return [part.attrs["href"] for part in inline(page, "link_open")] + [
        part.attrs["src"] for part in inline(page, "image")
    ]
