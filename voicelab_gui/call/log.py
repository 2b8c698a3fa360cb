"""The clock and the growing list of events of one call."""

from collections.abc import Callable

from voicelab_gui.core.clock import Clock
from voicelab_gui.core.events import Event, ModelRole, ModelUsed, Noted, Speaker, Waited
from voicelab_gui.providers.base import UsageMeter
from voicelab_gui.util.secrets import redact_model


class CallLog:
    """Used from the call's own loop only."""

    def __init__(self, clock: Clock, on_event: Callable[[Event], None]) -> None:
        self.clock = clock
        self.events: list[Event] = []
        """What really happened, for scoring. `on_event` gets each with its keys hidden."""
        self.seconds_waited = 0.0
        self._on_event = on_event
        self._origin: float | None = None

    def start_clock(self) -> None:
        self._origin = self.clock.now()

    @property
    def now(self) -> float:
        return 0.0 if self._origin is None else round(self.clock.now() - self._origin, 4)

    def emit(self, event: Event) -> None:
        if self.events and self.events[-1].kind == "call_ended":
            return  # A thread of the agent's may outlive the call.
        stored = redact_model(event)
        self.events.append(event if stored is event else redact_model(event, hide_secrets=False))
        self._on_event(stored)

    def note(self, text: str) -> None:
        self.emit(Noted(at=self.now, text=text))

    def create_meter(self, role: ModelRole, speaker: Speaker) -> UsageMeter:
        """For a model that works on behalf of `speaker`."""

        def waited(so_far: float, to_come: float, reason: str) -> None:
            seconds, start = round(so_far + to_come, 4), round(self.now - so_far, 4)
            self.seconds_waited += seconds
            self.emit(Waited(at=start, speaker=speaker, seconds=seconds, reason=reason))

        return UsageMeter(
            role, lambda usage: self.emit(ModelUsed(at=self.now, usage=usage)), waited
        )
