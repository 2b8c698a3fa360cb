"""Uses fixed rules to label a recording's pauses, overlaps and repeats natural or unnatural.

The rules are used when no AI model listens to the audio.
"""

import re
from bisect import bisect_left, bisect_right

from voicelab_gui.analysis.conversation import sounds_like_backchannel
from voicelab_gui.analysis.phrases import asks_to_wait, is_question
from voicelab_gui.recordings.analysis import (
    Finding,
    FindingLabel,
    RecordingAnalysis,
)
from voicelab_gui.recordings.findings import normalise_word

_DIGIT_OR_LETTER = re.compile(r"\d+|zero|oh|one|two|three|four|five|six|seven|eight|nine|[b-hj-z]")
_MAX_REQUESTED_WAIT_S = 20
_MAX_TURN_CHANGE_OVERLAP_S = 0.5


class RuleLabeller:
    """Decides whether each pause, overlap or repeat in a recording is natural or unnatural.

    It uses fixed rules about the finding's length and the words around it.
    """

    def __init__(self, analysis: RecordingAnalysis) -> None:
        self._agent = analysis.agent
        self._long_gap_s = 2 * analysis.thresholds.latency_threshold
        self._segments_by_end = sorted(analysis.segments, key=lambda segment: segment.end)
        self._segments_by_start = {
            (segment.speaker, segment.start): segment for segment in analysis.segments
        }

    def label(self, finding: Finding) -> Finding:
        """Return a copy of a finding that is labelled "natural" or "unnatural", with a reason."""
        if finding.kind == "overlap":
            label, reason = self._label_overlap(finding)
        elif finding.kind == "repetition":
            label, reason = _label_repeat(finding)
        else:
            label, reason = self._label_gap(finding)
        return finding.model_copy(update={"label": label, "reason": reason})

    def is_unanswered_question(self, silence: Finding) -> bool:
        """Return whether a silence is the caller's long wait for an answer that never came.

        A wait of under 20 seconds does not count if the agent had just asked the caller to wait.
        """
        if silence.speaker == self._agent or silence.seconds < self._long_gap_s:
            return False
        if not is_question(self._get_text_before(silence)):
            return False
        agent_texts = [
            segment.text
            for segment in self._segments_by_end
            if segment.speaker == self._agent and segment.end <= silence.start
        ]
        was_asked_to_wait = bool(agent_texts) and asks_to_wait(agent_texts[-1])
        return not (was_asked_to_wait and silence.seconds < _MAX_REQUESTED_WAIT_S)

    def _get_text_before(self, gap: Finding) -> str:
        """Return the transcript of the segments that end where a gap starts."""
        first = bisect_left(self._segments_by_end, gap.start, key=lambda segment: segment.end)
        last = bisect_right(self._segments_by_end, gap.start, key=lambda segment: segment.end)
        return " ".join(segment.text for segment in self._segments_by_end[first:last]).strip()

    def _label_gap(self, gap: Finding) -> tuple[FindingLabel, str]:
        text_before = self._get_text_before(gap)
        follows_request = asks_to_wait(text_before)
        if follows_request and gap.seconds < _MAX_REQUESTED_WAIT_S:
            return "natural", "The speaker had asked the listener to wait."
        if gap.kind == "slow_response":
            if gap.speaker != self._agent and gap.seconds < self._long_gap_s:
                return "natural", "The caller took a moment to think."
            if follows_request:
                return (
                    "unnatural",
                    "The silence is too long, even for a listener who was asked to wait.",
                )
            return "unnatural", "The reply was slow, and nobody had been asked to wait."
        if is_question(text_before):
            return "natural", "The speaker had asked a question, and waited for an answer."
        if gap.seconds >= self._long_gap_s:
            return "unnatural", "The pause lasts at least twice the threshold for a slow reply."
        if not text_before:
            return (
                "unnatural",
                "The pause is long, and there is no transcript to show a reason for it.",
            )
        if text_before.endswith((".", "!", "。")) and not text_before.endswith(".."):
            return "natural", "The pause follows a complete sentence."
        return "unnatural", "The pause is in the middle of a sentence."

    def _label_overlap(self, overlap: Finding) -> tuple[FindingLabel, str]:
        segment = self._segments_by_start.get((overlap.speaker or "", overlap.start))
        if segment and sounds_like_backchannel(segment.text, segment.end - segment.start):
            if segment.text:
                return "natural", 'The overlap is only an acknowledgement, such as "mm-hm".'
            return "natural", 'The overlap is brief enough to be a sound such as "mm-hm".'
        if overlap.seconds < _MAX_TURN_CHANGE_OVERLAP_S:
            return "natural", "An overlap under half a second is normal when the speaker changes."
        return "unnatural", "Both speakers kept talking for half a second or more."


def _label_repeat(repeat: Finding) -> tuple[FindingLabel, str]:
    if all(_DIGIT_OR_LETTER.fullmatch(normalise_word(word)) for word in repeat.text.split()):
        return "natural", "The speaker is reading out digits or letters."
    if repeat.words <= 2 and repeat.count == 2:
        return "natural", "Saying one or two words twice is normal in speech."
    return (
        "unnatural",
        "The repeated phrase has three or more words, or is said three or more times.",
    )
