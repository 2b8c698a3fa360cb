"""Separates a model's reasoning from the words that it says, in a whole reply or in a stream."""

from dataclasses import dataclass
from typing import Literal

import regex

_NAMES = (
    r"(?:\w{1,12}:)?(?:think|thinking|thoughts?|reasoning|reflection|scratch_?pad|analysis"
    r"|inner_monologue|internal(?:_thoughts?|_monologue)?|chain_of_thought)"
)
_WRAPPERS = r"answer|response|output|final|final_answer"
_TAG = regex.compile(
    rf"(?P<opens><{_NAMES}(?:\s[^<>]{{0,80}})?>|\[think(?:ing)?\]|◁think▷|<\|channel>thought"
    r"|<\|(?:begin_of_thought|start_thinking|thinking)\|>|<\|channel\|>(?:analysis|commentary))"
    rf"|(?P<closes></{_NAMES}\s?>|\[/think(?:ing)?\]|◁/think▷|<channel\|>"
    r"|<\|(?:end_of_thought|end_thinking|/thinking)\|>|<\|channel\|>final<\|message\|>)"
    # These mark the answer or a part of a chat template, and are neither said nor reasoning.
    rf"|</?(?:{_WRAPPERS})>|<\|start\|>assistant|<\|(?:message|end|return)\|>"
    r"|<\|(?:begin_of_solution|end_of_solution|start_response|end_response)\|>",
    regex.IGNORECASE,
)


@dataclass(frozen=True)
class ReplyPart:
    """A stretch of a reply."""

    kind: Literal["speech", "reasoning", "retraction"]
    """A retraction means that the speech so far was reasoning, whose opening tag was left out."""
    text: str = ""


class ReasoningSplitter:
    """Takes a reply piece by piece. It holds back only what may be the start of a tag."""

    def __init__(self) -> None:
        self._held = ""
        self._open: list[str] = []
        """The name of each reasoning tag that has not been closed."""

    def feed(self, text: str) -> list[ReplyPart]:
        """Split the next piece of the reply."""
        text, self._held = self._held + text, ""
        parts: list[ReplyPart] = []
        position = 0
        for tag in _TAG.finditer(text, partial=True):
            parts.append(self._part(text[position : tag.start()]))
            position = tag.end()
            if tag.partial:
                self._held = tag[0]
            elif tag["opens"]:
                self._open.append(_name(tag[0]))
            elif tag["closes"]:
                parts = self._closed(_name(tag[0]), parts)
        parts.append(self._part(text[position:]))
        return [part for part in parts if part.text or part.kind == "retraction"]

    def finish(self) -> list[ReplyPart]:
        """Give up what was held back, once the reply is complete."""
        held, self._held = self._held, ""
        return [self._part(held)] if held else []

    def _part(self, text: str) -> ReplyPart:
        return ReplyPart("reasoning" if self._open else "speech", text)

    def _closed(self, name: str, parts: list[ReplyPart]) -> list[ReplyPart]:
        if name in self._open:
            del self._open[self._open.index(name) :]
        elif self._open:  # Models and chat templates close with other words than they open with.
            self._open = []
        else:
            return [ReplyPart("retraction"), *(ReplyPart("reasoning", part.text) for part in parts)]
        return parts


def split_reasoning(reply: str) -> tuple[str, str]:
    """Split a whole reply into what is said and the reasoning.

    >>> split_reasoning("<think>It is $18.</think>It costs $25.")
    ('It costs $25.', 'It is $18.')
    """
    splitter = ReasoningSplitter()
    parts = [*splitter.feed(reply), *splitter.finish()]
    speech, reasoning = (
        "".join(part.text for part in parts if part.kind == kind)
        for kind in ("speech", "reasoning")
    )
    return speech, reasoning


def _name(tag: str) -> str:
    """The name of an XML tag, by which its end is known. Other marks have none."""
    found = regex.match(r"</?([\w:]+)[\s>]", tag)
    return found[1].lower() if found else ""
