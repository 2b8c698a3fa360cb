"""Decides when an agent that sends its own audio has finished its reply, and is not pausing."""

from voicelab_gui.analysis.phrases import Completion
from voicelab_gui.call.log import CallLog
from voicelab_gui.core.events import ToolInvoked, ToolReturned

_DETECTION_DELAY_S = 0.3
"""The longest time that speech detection takes to notice that the agent has begun to speak."""


class EndOfReplyDetector:
    """Tells the caller when it may speak, from the agent's state, tools, words and silence.

    Args:
        log: The call's log, which shows the agent's tool calls.
        max_pause_s: How long the caller waits when nothing shows whether the agent has finished.
        max_hold_s: How long the caller waits when the agent evidently has more to say.
    """

    def __init__(self, log: CallLog, max_pause_s: float, max_hold_s: float) -> None:
        self._log = log
        self.max_pause_s = max_pause_s
        self._max_hold_s = max(max_hold_s, max_pause_s)
        self._is_responding: bool | None = None
        self._state_reported_at = 0.0
        self._began_responding_at = self._responding_until = 0.0
        self._events_read = 0
        self._running_tools: dict[int, float] = {}
        """The time at which each unfinished tool call began, keyed by its number."""
        self._tool_returned_at = 0.0

    def set_state(self, is_responding: bool | None, audio_ends_at: float) -> None:
        """Record whether the agent says that it is still replying. None means unknown.

        `audio_ends_at` is when the audio that the agent has already sent will have played.
        """
        if self._is_responding and not is_responding:
            self._responding_until = audio_ends_at + _DETECTION_DELAY_S
        if is_responding and not self._is_responding:
            self._began_responding_at = self._log.now
        self._is_responding = is_responding
        self._state_reported_at = self._log.now

    def is_preparing_more(self, speech_start: float) -> bool:
        """Return whether the agent has begun a new response since the speech at `speech_start`."""
        is_new = self._began_responding_at > speech_start + _DETECTION_DELAY_S
        return bool(self._is_responding) and is_new

    def start_exchange(self, asked_at: float) -> None:
        """Reset the detector for a new reply, to the caller turn that ended at `asked_at`.

        Tool calls and status reports from before that time are forgotten.
        """
        self._read_tool_events()
        self._running_tools = {
            number: at for number, at in self._running_tools.items() if at >= asked_at
        }
        if not self._is_responding and self._state_reported_at < asked_at:
            self._is_responding = None
            self._responding_until = 0.0

    def is_reply_over(
        self, words: Completion | None, speech_start: float, speech_end: float
    ) -> bool:
        """Return whether the agent's reply is complete, so that the caller may speak.

        `words` says whether the agent's latest turn reads as finished or as having more to come. It
        is None until that turn is transcribed. `speech_start` and `speech_end` are that turn's
        times.
        """
        self._read_tool_events()
        now = self._log.now
        if now - speech_end >= self._max_hold_s:
            return True
        if self._is_responding or now < self._responding_until or words == "continuing":
            return False
        if words == "finished":
            return True
        if self._running_tools:
            return False
        if words == "may_continue" and self._is_responding is None:
            return now - max(speech_end, self._tool_returned_at) >= 2 * self.max_pause_s
        if self._tool_returned_at > speech_start:  # The agent has yet to speak about the result.
            return now - max(speech_end, self._tool_returned_at) >= self.max_pause_s
        # An agent may report that it is listening after "One moment", so the words come first.
        is_listening = self._is_responding is False and words is not None
        return is_listening or now - speech_end >= self.max_pause_s

    def _read_tool_events(self) -> None:
        for event in self._log.events[self._events_read :]:
            if isinstance(event, ToolInvoked):
                self._running_tools[event.number] = event.at
            elif isinstance(event, ToolReturned):
                self._running_tools.pop(event.number, None)
                self._tool_returned_at = event.at
        self._events_read = len(self._log.events)
