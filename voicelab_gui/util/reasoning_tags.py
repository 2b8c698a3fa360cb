"""Separates a model's reasoning from its speech, in a complete reply or in a stream."""

from dataclasses import dataclass
from typing import Literal

import regex

_REASONING_TAG_NAMES = (
    r"(?:\w{1,12}:)?(?:think|thinking|thoughts?|reasoning|reflection|scratch_?pad|analysis"
    r"|inner_monologue|internal(?:_thoughts?|_monologue)?|chain_of_thought)"
)
_ANSWER_TAG_NAMES = r"answer|response|output|final|final_answer"
_TAG = regex.compile(
    rf"(?P<opens><{_REASONING_TAG_NAMES}(?:\s[^<>]{{0,80}})?>|\[think(?:ing)?\]|◁think▷|<\|channel>thought"
    r"|<\|(?:begin_of_thought|start_thinking|thinking)\|>|<\|channel\|>(?:analysis|commentary))"
    rf"|(?P<closes></{_REASONING_TAG_NAMES}\s?>|\[/think(?:ing)?\]|◁/think▷|<channel\|>"
    r"|<\|(?:end_of_thought|end_thinking|/thinking)\|>|<\|channel\|>final<\|message\|>)"
    # The remaining tags wrap the answer or belong to a chat template. They are dropped.
    rf"|</?(?:{_ANSWER_TAG_NAMES})>|<\|start\|>assistant|<\|(?:message|end|return)\|>"
    r"|<\|(?:begin_of_solution|end_of_solution|start_response|end_response)\|>",
    regex.IGNORECASE,
)


@dataclass(frozen=True)
class ReplyPart:
    """A piece of a model's reply, classified as speech or reasoning."""

    kind: Literal["speech", "reasoning", "retraction"]
    """"retraction" means that the earlier speech was really reasoning with no opening tag."""
    text: str = ""


class ReasoningSplitter:
    """Splits a model's streamed reply into speech and the reasoning in tags such as <think>.

    Text is held back only while it could be the start of such a tag.
    """

    def __init__(self) -> None:
        self._pending = ""
        self._open_tags: list[str] = []
        """The names of the reasoning tags that have not been closed yet."""

    def feed(self, text: str) -> list[ReplyPart]:
        """Take the next chunk of a model's reply, and return the speech and reasoning found."""
        text, self._pending = self._pending + text, ""
        parts: list[ReplyPart] = []
        position = 0
        for tag in _TAG.finditer(text, partial=True):
            parts.append(self._make_part(text[position : tag.start()]))
            position = tag.end()
            if tag.partial:
                self._pending = tag[0]
            elif tag["opens"]:
                self._open_tags.append(_read_tag_name(tag[0]))
            elif tag["closes"]:
                parts = self._close_tag(_read_tag_name(tag[0]), parts)
        parts.append(self._make_part(text[position:]))
        return [part for part in parts if part.text or part.kind == "retraction"]

    def finish(self) -> list[ReplyPart]:
        """End a streamed reply, and return any text held back as the possible start of a tag."""
        pending, self._pending = self._pending, ""
        return [self._make_part(pending)] if pending else []

    def _make_part(self, text: str) -> ReplyPart:
        return ReplyPart("reasoning" if self._open_tags else "speech", text)

    def _close_tag(self, name: str, parts: list[ReplyPart]) -> list[ReplyPart]:
        """Handle a closing tag such as </think>, and return the updated `parts` of the reply.

        A closing tag with no opening tag means that all the earlier text was reasoning. The parts
        are then relabelled as reasoning, after a "retraction" part that withdraws any speech
        already returned.
        """
        if name in self._open_tags:
            del self._open_tags[self._open_tags.index(name) :]
        elif self._open_tags:  # A closing tag does not always match the opening tag.
            self._open_tags = []
        else:
            return [ReplyPart("retraction"), *(ReplyPart("reasoning", part.text) for part in parts)]
        return parts


def split_reasoning(reply: str) -> tuple[str, str]:
    """Split a complete reply into its speech and its reasoning.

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


def _read_tag_name(tag: str) -> str:
    """Return the name of an XML-style tag, or an empty string for any other kind of marker."""
    match = regex.match(r"</?([\w:]+)[\s>]", tag)
    return match[1].lower() if match else ""
