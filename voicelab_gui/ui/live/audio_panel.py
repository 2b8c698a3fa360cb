"""The panel that shows a call's waveform, with controls to play, zoom and navigate it."""

import tempfile
from collections.abc import Callable
from functools import partial
from pathlib import Path

from PySide6.QtCore import QBuffer, Qt, Signal
from PySide6.QtGui import QKeySequence, QShortcut
from PySide6.QtWidgets import QFrame, QMenu, QToolButton, QWidget

from voicelab_gui.analysis.highlights import find_highlights
from voicelab_gui.audio.convert import convert_to_track
from voicelab_gui.audio.plot_data import WaveformPeaks
from voicelab_gui.audio.tracks import encode_clip
from voicelab_gui.core.errors import InputError
from voicelab_gui.core.events import SPEAKERS, Speaker
from voicelab_gui.core.outcomes import Verdict
from voicelab_gui.core.record import CallRecord
from voicelab_gui.store.call_folder import CallFolder
from voicelab_gui.ui.completion import write_in_thread
from voicelab_gui.ui.icons import icon
from voicelab_gui.ui.live.playback_controls import PlaybackControls
from voicelab_gui.ui.plots.lanes import SOUND_LABEL, Lane
from voicelab_gui.ui.plots.waveform import Waveform
from voicelab_gui.ui.theme import DARK
from voicelab_gui.ui.widgets import dialogs
from voicelab_gui.ui.widgets.basic import (
    ComboBox,
    ElidedLabel,
    column,
    icon_button,
    row,
    with_menu,
    with_role,
)
from voicelab_gui.ui.workspace import Workspace
from voicelab_gui.util.files import find_unused_path, write_atomically
from voicelab_gui.util.threads import run_in_thread

_LEGEND = {
    "caller": ("square", "#3b82f6"),
    "agent": ("square", "#e8603a"),
    "pauses": ("square", DARK.muted),
    "overlaps": ("minus-thick", "#d4950d"),
    "tools": ("rhombus", "#7f8996"),
    "sounds": ("music-box", "#7f8996"),
}
_Sources = list[tuple[Speaker | None, WaveformPeaks]]


class AudioPanel(QFrame):
    """Shows a call's waveform and timeline, with a toolbar and a legend."""

    tracks_loaded = Signal()
    """Emitted when an external call's audio has been converted and is ready to read."""

    def __init__(self, workspace: Workspace, shortcut_parent: QWidget) -> None:
        super().__init__()
        self._workspace = workspace
        self.waveform = Waveform()
        self.playback_controls = PlaybackControls()
        self.track_picker = ComboBox("Audio track to play")
        self.track_picker.setMinimumWidth(130)
        self.track_picker.activated.connect(self._apply_track_choice)
        self.spectrogram_button = icon_button(
            "chart-histogram", "Show or hide the spectrogram (S)", None
        )
        self.spectrogram_button.setCheckable(True)
        self.spectrogram_button.toggled.connect(self._update_lanes)
        self.note = ElidedLabel(role="muted")
        save = workspace.tasks.make_callback(self, self._save_picture)
        export = workspace.tasks.make_callback(self, self._export_clip)
        self.export_button = icon_button(
            "content-cut", "Export the selection as a WAV clip (E)", export
        )
        zoom_vertically = self.waveform.zoom_vertically
        vertical_actions: list[tuple[str, str, Callable[[], object]]] = [
            ("Fit each waveform to its peak", "V", self.waveform.toggle_fit_to_peaks),
            ("Zoom in vertically", "Ctrl+Up", partial(zoom_vertically, 2)),
            ("Zoom out vertically", "Ctrl+Down", partial(zoom_vertically, 0.5)),
            ("Reset the vertical zoom", "Shift+V", self.waveform.reset_vertical_zoom),
        ]
        self.vertical_zoom_menu = QMenu(self)
        for text, keys, callback in vertical_actions:
            shortcut = QKeySequence(keys).toString(QKeySequence.SequenceFormat.NativeText)
            self.vertical_zoom_menu.addAction(f"{text}\t{shortcut}", callback)
        self.vertical_zoom_menu.actions()[0].setCheckable(True)
        self.vertical_zoom_button = with_menu(
            icon_button("arrow-expand-vertical", "Vertical zoom, to see quiet audio", None),
            self.vertical_zoom_menu,
        )
        self.vertical_zoom_button.setCheckable(True)
        self.waveform.vertical_zoom_changed.connect(self._show_vertical_zoom)
        self._show_vertical_zoom()
        actions: list[tuple[str, str, str, Callable[[], object]]] = [
            (
                "skip-next-outline",
                "Go to the next failed turn, slow reply or overlapping speech",
                "N",
                self.go_to_next_finding,
            ),
            ("magnify-plus-outline", "Zoom in", "Ctrl+=", partial(self.waveform.zoom, 2)),
            ("magnify-minus-outline", "Zoom out", "Ctrl+-", partial(self.waveform.zoom, 0.5)),
            ("arrow-expand-horizontal", "Show the whole call", "Ctrl+0", self.waveform.zoom_to_fit),
        ]
        buttons = [
            icon_button(icon_name, f"{text} ({keys})", callback)
            for icon_name, text, keys, callback in actions
        ]
        self.shortcuts = [
            QShortcut(
                QKeySequence(keys),
                shortcut_parent,
                callback,
                context=Qt.ShortcutContext.WidgetWithChildrenShortcut,
            )
            for keys, callback in (
                *(action[2:] for action in actions),
                *(action[1:] for action in vertical_actions),
                ("E", export),
                ("Space", self.playback_controls.play_button.click),
                ("S", self.spectrogram_button.click),
                ("Z", self.waveform.zoom_to_selection),
            )
        ]
        save_button = icon_button("image-outline", "Save as PNG", save)
        toolbar = row(
            self.playback_controls,
            self.track_picker,
            *buttons,
            self.vertical_zoom_button,
            self.spectrogram_button,
            self.export_button,
            save_button,
            margin=4,
            spacing=0,
        )
        toolbar.setStretch(0, 1)
        self.legend = {name: self._make_legend_button(name) for name in _LEGEND}
        self.legend["sounds"].setText(SOUND_LABEL)
        self.legend["sounds"].setToolTip(
            "Show or hide markers for non-speech sounds, such as typing or music"
        )
        self.legend["sounds"].hide()
        legend_row = row(
            *self.legend.values(), self.note, self.playback_controls.device_label, spacing=2
        )
        legend_row.setStretch(len(_LEGEND), 1)
        legend_row.insertSpacing(len(_LEGEND) + 1, 10)
        legend_row.setContentsMargins(8, 0, 8, 0)
        self.note.setAlignment(Qt.AlignmentFlag.AlignRight | Qt.AlignmentFlag.AlignVCenter)
        self._plot_area = QWidget()
        self._plot_area.setLayout(column(legend_row, self.waveform, spacing=0))
        with_role(self, "panel").setLayout(column(toolbar, self._plot_area, spacing=0))
        self.layout().setStretch(1, 1)  # type: ignore[union-attr]

        self.sources: _Sources = []
        """Each track with its speaker. The speaker is None if the track holds both speakers."""
        self.second_sources: _Sources = []
        """The alternate recording, such as the caller's audio as the agent received it."""
        self.verdict: Verdict | None = None
        self._record = CallRecord([])
        self._folder: CallFolder | None = None
        self._converted_folder: tempfile.TemporaryDirectory[str] | None = None
        self.waveform.clicked.connect(self.playback_controls.seek)
        self.waveform.selection_changed.connect(
            lambda: self.playback_controls.set_selection(self.waveform.selection)
        )
        self.playback_controls.position_changed.connect(self.waveform.set_cursor)

    def load_call(self, folder: CallFolder, *, is_voice: bool, is_external: bool) -> None:
        """Show the audio of the call in `folder`.

        `is_external` means that another tool recorded the call, so its audio is first converted to
        WAV in a thread.
        """
        self.release()
        self._folder, self.verdict = folder, None
        self.waveform.reset()
        if is_external:
            self._set_sources([], None, "Reading the audio…")
            self._workspace.tasks.start(self, self._convert_tracks(folder))
        elif mixed := folder.mixed_track():
            self._set_sources([(None, mixed)], None, "")
        elif is_voice:
            self._set_sources(
                [(speaker, folder.track_path(speaker)) for speaker in SPEAKERS], None, ""
            )
        else:
            self._set_sources([], None, "A text call has no audio.")

    def finish(self, verdict: Verdict, *, is_external: bool) -> None:
        """Update the panel for a call that has ended.

        The verdict is kept so that the user can jump to failed turns. Any extra recording, such as
        the caller's audio as the agent received it, is shown too. `is_external` means that another
        tool recorded the call, in which case no extra recording is looked for.
        """
        self.verdict = verdict
        if self._folder and self.sources and not is_external and not self.second_sources:
            alternate = self._folder.alternate_recording()
            self.second_sources = [("caller", WaveformPeaks(alternate[1]))] if alternate else []
            self.note.setText(_describe_alternate(alternate))
            self._fill_track_picker(alternate[0] if alternate else None)

    def read_new_audio(self, record: CallRecord, status: str) -> bool:
        """Extend the waveform with audio not yet read from the call's files.

        Returns whether there was any such audio.
        """
        self._record = record
        self.legend["sounds"].setVisible(bool(record.sounds))
        tracks = [peaks for _, peaks in (*self.sources, *self.second_sources)]
        grown_tracks = [peaks for peaks in tracks if peaks.read_more()]
        last_event_at = record.events[-1].at if record.events else 0.0
        seconds = max([last_event_at, *(peaks.seconds for peaks in tracks)])
        self.waveform.show_call(record, seconds, growing=status in ("waiting", "calling"))
        self.playback_controls.set_length(seconds, live=status == "calling")
        return bool(grown_tracks)

    def go_to_next_finding(self) -> None:
        """Move playback to the next failed turn, slow reply or moment when both sides talk.

        After the last such moment, playback returns to the first.
        """
        if not (findings := find_highlights(self._record, self.verdict)):
            self.note.setText("No failed turns, slow replies or overlapping speech")
            return
        position = self.playback_controls.position
        index = next((index for index, (at, _) in enumerate(findings) if at > position + 0.001), 0)
        at, description = findings[index]
        self.waveform.select(0, 0)
        self.playback_controls.seek(at)
        self.note.setText(f"{index + 1} of {len(findings)}: {description}")

    def release(self) -> None:
        """Stop playback and delete any temporary copies of the call's audio."""
        self._folder = None
        self.playback_controls.reset([])
        self.playback_controls.set_length(0, live=False)
        if self._converted_folder:
            self._converted_folder.cleanup()

    async def _convert_tracks(self, folder: CallFolder) -> None:
        """Convert audio that another tool recorded to temporary WAV files, and display it."""
        copies = self._converted_folder = tempfile.TemporaryDirectory(ignore_cleanup_errors=True)
        speakers_by_path = {path: speaker for speaker, path in folder.tracks().items()}
        errors: list[str] = []

        def convert(path: Path) -> Path | None:
            try:
                return convert_to_track(path, Path(copies.name, f"{path.stem}.wav"))
            except InputError as error:
                errors.append(str(error))
                return None

        sources = [
            (speakers_by_path.get(path), track)
            for path in folder.playable_tracks()
            if (track := await run_in_thread(partial(convert, path)))
        ]
        alternate = folder.alternate_recording()
        second = None
        if alternate and (track := await run_in_thread(partial(convert, alternate[1]))):
            second = alternate[0], track
        if self._folder is not folder:
            return
        if errors:
            note = " ".join(errors)
        elif alternate or sources:
            note = _describe_alternate(alternate)
        else:
            note = "This call has no audio"
        self._set_sources(sources, second, note)
        self.tracks_loaded.emit()

    def _set_sources(
        self, sources: list[tuple[Speaker | None, Path]], second: tuple[str, Path] | None, note: str
    ) -> None:
        self.sources = [(speaker, WaveformPeaks(track)) for speaker, track in sources]
        self.second_sources = [(None, WaveformPeaks(second[1]))] if second else []
        self.note.setText(note)
        self._fill_track_picker(second[0] if second else None)

    def _fill_track_picker(self, second_title: str | None) -> None:
        self.track_picker.clear()
        single_speakers: list[tuple[str, _Sources]] = [
            (f"{speaker.capitalize()} only", [(speaker, peaks)])
            for speaker, peaks in self.sources
            if speaker
        ]
        for title, sources in (
            ("Both speakers", self.sources),
            *single_speakers,
            (second_title or "", self.second_sources),
        ):
            if sources:
                self.track_picker.addItem(title, [str(peaks.track) for _, peaks in sources])
        self.track_picker.view().setMinimumWidth(260)
        self.track_picker.setVisible(self.track_picker.count() > 1)
        for button in (self.vertical_zoom_button, self.spectrogram_button, self.export_button):
            button.setVisible(self.track_picker.count() > 0)
        self._apply_track_choice()
        self._update_lanes()

    def _apply_track_choice(self) -> None:
        self.playback_controls.set_tracks(
            [Path(track) for track in self.track_picker.currentData() or ()]
        )

    def _update_lanes(self) -> None:
        lanes = [
            Lane("wave", (speaker or "both").capitalize(), 1, [(speaker, peaks)])
            for speaker, peaks in self.sources
        ]
        show_spectrogram = self.spectrogram_button.isChecked()
        if self.sources and show_spectrogram:
            lanes.append(Lane("spectrum", "0–8 kHz", 1.4, self.sources))
        if self.second_sources:
            lanes.append(Lane("wave", "Extra", 1, self.second_sources))
            if show_spectrogram:
                lanes.append(Lane("spectrum", "0–8 kHz", 1.4, self.second_sources))
        self.waveform.set_lanes(lanes)
        self.waveform.setMinimumHeight(round(40 + 36 * self.waveform.lanes.lane_edges()[-1]))

    def _make_legend_button(self, name: str) -> QToolButton:
        toggle = with_role(
            icon_button(_LEGEND[name][0], f"Show or hide the {name}", None), "legend"
        )
        toggle.setIcon(icon(*_LEGEND[name]))
        toggle.setText(name.capitalize())
        toggle.setToolButtonStyle(Qt.ToolButtonStyle.ToolButtonTextBesideIcon)
        toggle.setCheckable(True)
        toggle.toggled.connect(partial(self.waveform.set_hidden, name))
        return toggle

    def _show_vertical_zoom(self) -> None:
        fit, *_, reset = self.vertical_zoom_menu.actions()
        fit.setChecked(self.waveform.lanes.fits_peaks)
        reset.setEnabled(self.waveform.is_zoomed_vertically)
        self.vertical_zoom_button.setChecked(self.waveform.is_zoomed_vertically)

    async def _export_clip(self) -> None:
        """Ask for a file, and write the selected audio to it with a channel for each speaker."""
        if not (self._folder and self.sources):
            raise InputError("This call has no audio to export.")
        if not self.waveform.selection:
            raise InputError(
                "Nothing is selected. Drag across the waveform, and then export again."
            )
        start, end = self.waveform.selection
        speakers = [speaker for speaker, _ in self.sources]
        tracks = [peaks.track for _, peaks in self.sources]
        stem = f"{self._folder.path.name}-{start:.0f}s-{end:.0f}s"
        # The audio is read first, so that an empty selection is reported before the dialog opens.
        clip = await run_in_thread(partial(encode_clip, tracks, start, end))
        suggestion = find_unused_path(self._workspace.folder, stem, ".wav")
        path = await dialogs.ask_output_path(self, "Export the selection as a WAV clip", suggestion)
        if path:
            await write_in_thread(partial(write_atomically, path, clip))
            message = f"Exported the selection to {path}."
            if len(speakers) == 2 and all(speakers):
                message += f" The {speakers[0]} is on the left, and the {speakers[1]} on the right."
            self._workspace.banner.show_message(message)

    async def _save_picture(self) -> None:
        suggestion = (
            self._workspace.folder / f"{self._folder.path.name if self._folder else 'call'}.png"
        )
        if path := await dialogs.ask_output_path(self, "Save the waveform as PNG", suggestion):
            picture = QBuffer()
            self.grab(self._plot_area.geometry()).save(picture, "PNG")
            write_atomically(path, bytes(picture.data().data()))


def _describe_alternate(alternate: tuple[str, Path] | None) -> str:
    """Return the caption for a call's extra recording, which is drawn under the main audio.

    An example is the caller's audio as the agent received it. `alternate` is that recording's title
    and path, or None if the call has no extra recording.
    """
    return f"Also shown: {alternate[0].lower()}" if alternate else ""
