"""The controls that play, pause and seek in a call's audio."""

import time
from collections.abc import Sequence
from html import escape
from pathlib import Path

from PySide6.QtCore import QTimer, Signal
from PySide6.QtWidgets import QWidget

from voicelab_gui.audio.playback import Playback, find_output_error
from voicelab_gui.ui.icons import icon
from voicelab_gui.ui.widgets.basic import ComboBox, ElidedLabel, button, row
from voicelab_gui.util.text import format_timestamp
from voicelab_gui.util.threads import run_in_thread

_SPEEDS = (0.5, 0.75, 1, 1.25, 1.5, 2)


class PlaybackControls(QWidget):
    """A play button, a time display and a speed picker for a call's audio.

    If there is no audio device, the position still advances, so the call can be followed silently.
    """

    position_changed = Signal(float)

    def __init__(self) -> None:
        super().__init__()
        self.play_button = button("Play", self.toggle, "play")
        self.play_button.setFixedWidth(92)
        self._time_label = ElidedLabel(role="hint")
        self.device_label = ElidedLabel(role="muted")
        """Shows any error from the audio device. The parent widget must add it to a layout."""
        self.speed_picker = ComboBox("Playback speed")
        self.speed_picker.setFixedWidth(72)
        for speed in _SPEEDS:
            self.speed_picker.addItem(f"{speed:g}×", speed)
        self.speed_picker.setCurrentIndex(_SPEEDS.index(1))
        self.speed_picker.activated.connect(lambda: self.seek(self.position))
        layout = row(self.play_button, self._time_label, self.speed_picker, margin=2, spacing=8)
        layout.setStretch(1, 1)
        self.setLayout(layout)

        self.position: float = 0.0
        self.device: str | None = None
        self.device_error: str | None = "Looking for an audio device…"
        self._tracks: Sequence[Path] = ()
        self._length = 0.0
        self._is_live = False
        self._wants_live_audio = True
        self._is_suspended = False
        self._playback: Playback | None = None
        self._selection: tuple[float, float] | None = None
        self._last_tick_at = 0.0
        self._tick_timer = QTimer(self, interval=50)
        self._tick_timer.timeout.connect(self._tick)

    @property
    def is_playing(self) -> bool:
        return self._tick_timer.isActive()

    async def set_output_device(self, device: str | None) -> None:
        """Select an output device and check that it works. None selects the system default."""
        self.device = device
        self.device_error = await run_in_thread(lambda: find_output_error(device))
        self.set_length(self._length, live=self._is_live)

    def reset(self, tracks: Sequence[Path]) -> None:
        """Load different audio tracks, stopping playback and rewinding to the start."""
        self.pause()
        self._tracks = tracks
        self.position = 0.0

    def set_tracks(self, tracks: Sequence[Path]) -> None:
        """Replace the tracks that are played, keeping the current position."""
        self._tracks = tracks
        if self.is_playing:
            self.pause()
            self._play(self.position)

    def set_selection(self, selection: tuple[float, float] | None) -> None:
        """Limit playback to a start and end time in seconds. None removes the limit."""
        self._selection = selection
        if selection and not self._is_live:
            self.pause()

    @property
    def _end(self) -> float:
        return min(self._length, self._selection[1]) if self._selection else self._length

    def set_length(self, seconds: float, *, live: bool) -> None:
        """Tell the player how many seconds of audio the call has so far.

        `live` means that the call is still in progress. The user should hear such a call as it
        happens, so an idle player starts playing the newest audio, unless the user has muted it.
        """
        self._length = seconds
        self._is_live = live
        if live and self._wants_live_audio and self._can_play_audio and not self.is_playing:
            self._play(seconds)
        self._refresh()

    def set_suspended(self, suspended: bool) -> None:
        """Silence this player while `suspended` is true.

        This is used while the user talks to the agent by microphone. The process that runs the call
        plays the agent's voice then, so the user would otherwise hear it twice.
        """
        if suspended != self._is_suspended:
            self._is_suspended = suspended
            self.pause()

    def toggle(self) -> None:
        """Play or pause a stored call, or mute or unmute a live call."""
        if self._is_live:
            self._wants_live_audio = not self.is_playing
        if self.is_playing:
            self.pause()
        elif self._is_live:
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
        self._tick_timer.stop()
        if self._playback:
            self._playback.stop()
        self._playback = None
        self._refresh()

    @property
    def _can_play_audio(self) -> bool:
        return bool(self._tracks) and self.device_error is None and not self._is_suspended

    def _play(self, start: float) -> None:
        self.position = start
        self._last_tick_at = time.monotonic()
        if self._can_play_audio:
            speed = 1 if self._is_live else self.speed_picker.currentData()
            end = self._end if self._selection and not self._is_live else None
            self._playback = Playback(
                self._tracks, start, lambda: self._is_live, self.device, speed, end
            )
        self._tick_timer.start()
        self._refresh()

    def _tick(self) -> None:
        if self._playback:
            has_ended = not self._playback.is_playing
            self.device_error = self._playback.error
            self.position = (
                self._end if has_ended and not self.device_error else self._playback.position
            )
        else:
            now = time.monotonic()
            played_s = (now - self._last_tick_at) * self.speed_picker.currentData()
            self._last_tick_at = now
            self.position = min(self._end, self.position + played_s)
            has_ended = self.position >= self._end
        self.position_changed.emit(self.position)
        if has_ended:
            self.pause()
        self._refresh()

    def _refresh(self) -> None:
        if self._is_live:
            text, icon_name = (
                ("Mute", "volume-off") if self.is_playing else ("Listen", "volume-high")
            )
            self._time_label.setText(
                f"Live  {format_timestamp(self._length, 1)}" if self._tracks else "Live"
            )
        else:
            text, icon_name = ("Pause", "pause") if self.is_playing else ("Play", "play")
            self._time_label.setText(
                f"{format_timestamp(self.position, 1)} / {format_timestamp(self._length, 1)}"
            )
        if text != self.play_button.text():
            self.play_button.setText(text)
            self.play_button.setIcon(icon(icon_name))
        self.play_button.setEnabled(self._can_play_audio if self._is_live else self._length > 0.5)
        self.speed_picker.setVisible(not self._is_live)
        error = (self.device_error or "") if self._tracks else ""
        self.device_label.setText(error)
        self.device_label.setToolTip(
            f"<p>{escape(error)} Calls are still recorded.</p>" if error else ""
        )
