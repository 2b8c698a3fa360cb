"""Play, pause and seek in a call. With no sound device the cursor still moves."""

import time
from collections.abc import Sequence
from pathlib import Path

from PySide6.QtCore import QTimer, Signal
from PySide6.QtWidgets import QWidget

from voicelab_gui.audio.speakers import Playback
from voicelab_gui.ui.theme import icon
from voicelab_gui.ui.widgets import button, icon_button, label, row


def _clock_face(seconds: float) -> str:
    return f"{int(seconds // 60)}:{seconds % 60:04.1f}"


class Transport(QWidget):
    moved = Signal(float)
    fit_wanted = Signal()

    def __init__(self) -> None:
        super().__init__()
        self.play_button = button("Play", self.toggle, "play")
        self.play_button.setFixedWidth(92)
        self._time = label(role="hint")
        self.remark = label(role="muted", wrap=True)
        fit = icon_button("arrow-expand-horizontal", "Show the whole call", self.fit_wanted.emit)
        layout = row(self.play_button, self._time, self.remark, fit, margin=8, spacing=10)
        layout.setStretch(2, 1)
        self.setLayout(layout)

        self.position = 0.0
        self.device: str | None = None
        self.sound_problem: str | None = "Looking for a sound device…"
        self._tracks: Sequence[Path] = ()
        self._length = 0.0
        self._live = False
        self._wants_live_sound = True
        self._stands_aside = False
        self._playback: Playback | None = None
        self._silent_origin: float | None = None
        self._ticker = QTimer(self, interval=50)
        self._ticker.timeout.connect(self._tick)

    @property
    def playing(self) -> bool:
        return self._ticker.isActive()

    def set_sound_problem(self, problem: str | None) -> None:
        self.sound_problem = problem
        self.set_length(self._length, live=self._live)

    def begin(self, tracks: Sequence[Path]) -> None:
        self.pause()
        self._tracks, self.position = tracks, 0.0

    def set_length(self, seconds: float, *, live: bool) -> None:
        self._length, self._live = seconds, live
        if live and self._wants_live_sound and self._can_sound and not self.playing:
            self._play(seconds)
        self._refresh()

    def stand_aside(self, aside: bool) -> None:
        """While a person's microphone is open, the engine plays the agent to them itself."""
        if aside != self._stands_aside:
            self._stands_aside = aside
            self.pause()

    def toggle(self) -> None:
        if self._live:
            self._wants_live_sound = not self.playing
        if self.playing:
            self.pause()
        elif self._live:
            self.set_length(self._length, live=True)
        else:
            self._play(self.position if self.position < self._length - 0.05 else 0.0)

    def seek(self, seconds: float) -> None:
        was_playing = self.playing
        self.pause()
        self.position = min(max(0.0, seconds), self._length)
        if was_playing:
            self._play(self.position)
        self.moved.emit(self.position)
        self._refresh()

    def pause(self) -> None:
        self._ticker.stop()
        if self._playback:
            self._playback.stop()
        self._playback = self._silent_origin = None
        self._refresh()

    @property
    def _can_sound(self) -> bool:
        return bool(self._tracks) and self.sound_problem is None and not self._stands_aside

    def _play(self, start: float) -> None:
        self.position = start
        if self._can_sound:
            self._playback = Playback(self._tracks, start, lambda: self._live, self.device)
        else:
            self._silent_origin = time.monotonic() - start
        self._ticker.start()
        self._refresh()

    def _tick(self) -> None:
        if self._playback:
            over = not self._playback.playing
            self.sound_problem = self._playback.problem
            self.position = (
                self._length if over and not self.sound_problem else self._playback.position
            )
        else:
            self.position = min(self._length, time.monotonic() - (self._silent_origin or 0))
            over = self.position >= self._length
        self.moved.emit(self.position)
        if over:
            self.pause()
        self._refresh()

    def _refresh(self) -> None:
        if self._live:
            text, icon_name = ("Mute", "volume-off") if self.playing else ("Listen", "volume-high")
            self._time.setText(f"Live  {_clock_face(self._length)}" if self._tracks else "Live")
        else:
            text, icon_name = ("Pause", "pause") if self.playing else ("Play", "play")
            self._time.setText(f"{_clock_face(self.position)} / {_clock_face(self._length)}")
        if text != self.play_button.text():
            self.play_button.setText(text)
            self.play_button.setIcon(icon(icon_name))
        self.play_button.setEnabled(self._can_sound if self._live else self._length > 0.5)
        if not self._tracks:
            self.remark.setText("A text call has no sound.")
        elif self.sound_problem:
            self.remark.setText(f"{self.sound_problem} The call is still recorded.")
        else:
            self.remark.clear()
