"""Play, pause and seek in a call. With no sound device the cursor still moves."""

import time
from collections.abc import Sequence
from html import escape
from pathlib import Path

from PySide6.QtCore import QTimer, Signal
from PySide6.QtWidgets import QWidget

from voicelab_gui.audio.playback import Playback, find_output_error
from voicelab_gui.ui.icons import icon
from voicelab_gui.ui.widgets.basic import ComboBox, ElidedLabel, button, label, row
from voicelab_gui.util.threads import run_in_thread

_SPEEDS = (0.5, 0.75, 1, 1.25, 1.5, 2)


def _clock_face(seconds: float) -> str:
    return f"{int(seconds // 60)}:{seconds % 60:04.1f}"


class PlaybackControls(QWidget):
    position_changed = Signal(float)

    def __init__(self) -> None:
        super().__init__()
        self.play_button = button("Play", self.toggle, "play")
        self.play_button.setFixedWidth(92)
        self._time = label(role="hint")
        self.device_label = ElidedLabel(role="muted")
        """About the sound device. There is no room for it here, so the owner places it."""
        self.speed_picker = ComboBox("Speed")
        self.speed_picker.setFixedWidth(72)
        for speed in _SPEEDS:
            self.speed_picker.addItem(f"{speed:g}×", speed)
        self.speed_picker.setCurrentIndex(_SPEEDS.index(1))
        self.speed_picker.activated.connect(lambda: self.seek(self.position))
        layout = row(self.play_button, self._time, self.speed_picker, margin=2, spacing=8)
        layout.setStretch(1, 1)
        self.setLayout(layout)

        self.position: float = 0.0
        self.device: str | None = None
        self.device_error: str | None = "Looking for a sound device…"
        self._tracks: Sequence[Path] = ()
        self._length = 0.0
        self._live = False
        self._wants_live_sound = True
        self._stands_aside = False
        self._playback: Playback | None = None
        self._selection: tuple[float, float] | None = None
        self._ticked = 0.0
        self._ticker = QTimer(self, interval=50)
        self._ticker.timeout.connect(self._tick)

    @property
    def is_playing(self) -> bool:
        return self._ticker.isActive()

    async def set_output_device(self, device: str | None) -> None:
        self.device = device
        self.device_error = await run_in_thread(lambda: find_output_error(device))
        self.set_length(self._length, live=self._live)

    def reset(self, tracks: Sequence[Path]) -> None:
        self.pause()
        self._tracks, self.position = tracks, 0.0

    def set_tracks(self, tracks: Sequence[Path]) -> None:
        """From where it is."""
        self._tracks = tracks
        if self.is_playing:
            self.pause()
            self._play(self.position)

    def set_selection(self, selection: tuple[float, float] | None) -> None:
        self._selection = selection
        if selection and not self._live:
            self.pause()

    @property
    def _end(self) -> float:
        return min(self._length, self._selection[1]) if self._selection else self._length

    def set_length(self, seconds: float, *, live: bool) -> None:
        self._length, self._live = seconds, live
        if live and self._wants_live_sound and self._can_sound and not self.is_playing:
            self._play(seconds)
        self._refresh()

    def set_suspended(self, aside: bool) -> None:
        """While a person's microphone is open, the engine plays the agent to them itself."""
        if aside != self._stands_aside:
            self._stands_aside = aside
            self.pause()

    def toggle(self) -> None:
        if self._live:
            self._wants_live_sound = not self.is_playing
        if self.is_playing:
            self.pause()
        elif self._live:
            self.set_length(self._length, live=True)
        else:
            start = self._selection[0] if self._selection else 0.0
            self._play(self.position if start <= self.position < self._end - 0.05 else start)

    def seek(self, seconds: float) -> None:
        was_playing = self.is_playing
        self.pause()
        self.position = min(max(0.0, seconds), self._length)
        if was_playing:
            self._play(self.position)
        self.position_changed.emit(self.position)
        self._refresh()

    def pause(self) -> None:
        self._ticker.stop()
        if self._playback:
            self._playback.stop()
        self._playback = None
        self._refresh()

    @property
    def _can_sound(self) -> bool:
        return bool(self._tracks) and self.device_error is None and not self._stands_aside

    def _play(self, start: float) -> None:
        self.position, self._ticked = start, time.monotonic()
        if self._can_sound:
            speed, end = (
                (1, None)
                if self._live
                else (self.speed_picker.currentData(), self._selection and self._end)
            )
            self._playback = Playback(
                self._tracks, start, lambda: self._live, self.device, speed, end
            )
        self._ticker.start()
        self._refresh()

    def _tick(self) -> None:
        if self._playback:
            over = not self._playback.is_playing
            self.device_error = self._playback.error
            self.position = self._end if over and not self.device_error else self._playback.position
        else:
            before, self._ticked = self._ticked, time.monotonic()
            self.position = min(
                self._end, self.position + (self._ticked - before) * self.speed_picker.currentData()
            )
            over = self.position >= self._end
        self.position_changed.emit(self.position)
        if over:
            self.pause()
        self._refresh()

    def _refresh(self) -> None:
        if self._live:
            text, icon_name = (
                ("Mute", "volume-off") if self.is_playing else ("Listen", "volume-high")
            )
            self._time.setText(f"Live  {_clock_face(self._length)}" if self._tracks else "Live")
        else:
            text, icon_name = ("Pause", "pause") if self.is_playing else ("Play", "play")
            self._time.setText(f"{_clock_face(self.position)} / {_clock_face(self._length)}")
        if text != self.play_button.text():
            self.play_button.setText(text)
            self.play_button.setIcon(icon(icon_name))
        self.play_button.setEnabled(self._can_sound if self._live else self._length > 0.5)
        self.speed_picker.setVisible(not self._live)
        problem = (self.device_error or "") if self._tracks else ""
        self.device_label.setText(problem)
        self.device_label.setToolTip(
            problem and f"<p>{escape(problem)} Calls are still recorded.</p>"
        )
