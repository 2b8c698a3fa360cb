"""Natural or not, by stated rules, for when no model can listen. Their words are English."""

import re
from bisect import bisect_left, bisect_right

from voicelab_gui.recordings.analysis import (
    Finding,
    FindingLabel,
    RecordingAnalysis,
    SpeakerSegment,
)
from voicelab_gui.recordings.findings import normalise_word

_BACKCHANNEL = re.compile(
    r"(?:mh|hm|m|uh|huh|aha|ah|oh|yeah|yes|yep|okay|ok|right|sure|alright|ise|gotit)+"
)
"""Of words with no letter doubled."""
_A_WHILE = r"(?:one|a) (?:moment|second|sec|minute)"
_ASKS_TO_WAIT = re.compile(
    rf"(?:(?:^|[.,!?] )(?:just )?|\b(?:just|give me|wait|hold) ){_A_WHILE}"
    r"(?=[.,!?]|$| please| while)"
    r"|\b(?:h[oa](?:ld|ng) on|please (?:hold|wait)|bear with me"
    r"|let me (?:just )?(?:check|see|look|find|think|get|pull))\b",
    re.IGNORECASE,
)
_LONGEST_ASKED_WAIT_S = 20
_NUMBER = re.compile(r"\d+|zero|oh|one|two|three|four|five|six|seven|eight|nine|[b-hj-z]")
_LONGEST_BACKCHANNEL = 40
_BRIEF_S = 1.0
_CHANGE_OVER_S = 0.5


def is_backchannel(segment: SpeakerSegment) -> bool:
    if not (said := normalise_word(segment.text)):
        return segment.end - segment.start < _BRIEF_S
    return len(said) < _LONGEST_BACKCHANNEL and bool(
        _BACKCHANNEL.fullmatch(re.sub(r"(.)\1+", r"\1", said))
    )


class RuleLabeller:
    def __init__(self, analysis: RecordingAnalysis) -> None:
        self._agent, self._long = analysis.agent, 2 * analysis.thresholds.latency_threshold
        self._by_end = sorted(analysis.segments, key=lambda each: each.end)
        self._by_start = {(each.speaker, each.start): each for each in analysis.segments}

    def label(self, finding: Finding) -> Finding:
        rule = {"overlap": self._overlap, "repetition": _repeat}.get(finding.kind, self._gap)
        label, reason = rule(finding)
        return finding.model_copy(update={"label": label, "reason": reason})

    def _gap(self, gap: Finding) -> tuple[FindingLabel, str]:
        first, last = (
            find(self._by_end, gap.start, key=lambda each: each.end)
            for find in (bisect_left, bisect_right)
        )
        before = " ".join(each.text for each in self._by_end[first:last]).strip()
        if _ASKS_TO_WAIT.search(before[-80:]) and gap.seconds < _LONGEST_ASKED_WAIT_S:
            return "natural", "It follows a request to wait."
        if gap.kind == "slow_response":
            if gap.speaker != self._agent and gap.seconds < self._long:
                return "natural", "A person took a moment to think."
            return "unnatural", "No brief wait had been asked for."
        if before.endswith(("?", "？")):
            return "natural", "The speaker had asked a question, and waited for an answer."
        if gap.seconds >= self._long:
            return "unnatural", "It is at least twice the threshold."
        if not before:
            return "unnatural", "It is over the threshold, and there are no words to explain it."
        if before.endswith((".", "!", "。")) and not before.endswith(".."):
            return "natural", "The sentence was finished."
        return "unnatural", "The sentence was not finished."

    def _overlap(self, overlap: Finding) -> tuple[FindingLabel, str]:
        segment = self._by_start.get((overlap.speaker or "", overlap.start))
        if segment and is_backchannel(segment):
            return "natural", "It is a backchannel." if segment.text else "It is under a second."
        if overlap.seconds < _CHANGE_OVER_S:
            return "natural", "It is under half a second, as when a turn changes hands."
        return "unnatural", "Both went on talking for half a second or more."


def _repeat(repeat: Finding) -> tuple[FindingLabel, str]:
    if all(_NUMBER.fullmatch(normalise_word(word)) for word in repeat.text.split()):
        return "natural", "Digits or letters are being read out."
    if repeat.words <= 2 and repeat.count == 2:
        return "natural", "A word or two said twice is ordinary speech."
    return "unnatural", "Three words or more are repeated, or it is said three times or more."
