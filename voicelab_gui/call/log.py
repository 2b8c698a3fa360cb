"""The event log of a running call, and the clock that its events are timed by."""

from collections.abc import Callable

from voicelab_gui.core.clock import Clock
from voicelab_gui.core.events import Event, ModelRole, ModelUsed, Noted, Speaker, Waited
from voicelab_gui.providers.base import UsageMeter
from voicelab_gui.util.secrets import redact_model


class CallLog:
    """Collects the events of one running call, and passes each event to `on_event`.

    It is not thread-safe: use it only from the event loop that runs the call.
    """

    def __init__(self, clock: Clock, on_event: Callable[[Event], None]) -> None:
        self.clock = clock
        self.events: list[Event] = []
        """The events with secrets left in, for scoring. `on_event` gets copies that hide them."""
        self.seconds_waited = 0.0
        """The total time lost to rate limits, retries and queues."""
        self._on_event = on_event
        self._started_at: float | None = None

    def start_clock(self) -> None:
        self._started_at = self.clock.now()

    @property
    def now(self) -> float:
        """The seconds since the call started, or 0 before `start_clock` is called."""
        return 0.0 if self._started_at is None else round(self.clock.now() - self._started_at, 4)

    def emit(self, event: Event) -> None:
        """Add an event to the log. An event that arrives after the call has ended is ignored."""
        if self.events and self.events[-1].kind == "call_ended":
            return  # A thread that the agent started may outlive the call.
        redacted = redact_model(event)
        self.events.append(event if redacted is event else redact_model(event, hide_secrets=False))
        self._on_event(redacted)

    def note(self, text: str) -> None:
        """Add a note that is shown in the call's transcript."""
        self.emit(Noted(at=self.now, text=text))

    def create_meter(self, role: ModelRole, speaker: Speaker) -> UsageMeter:
        """Return callbacks that log the tokens, cost and delays of requests to an AI model.

        `role` is what the model is used for. `speaker` is the side of the call that is held up if a
        request is delayed.
        """

        def log_wait(elapsed_s: float, remaining_s: float, reason: str) -> None:
            seconds = round(elapsed_s + remaining_s, 4)
            start = round(self.now - elapsed_s, 4)
            self.seconds_waited += seconds
            self.emit(Waited(at=start, speaker=speaker, seconds=seconds, reason=reason))

        return UsageMeter(
            role, lambda usage: self.emit(ModelUsed(at=self.now, usage=usage)), log_wait
        )
