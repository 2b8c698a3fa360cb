"""The audio view with its controls: what to hear, what to show, and where to go next."""

import tempfile
from collections.abc import Callable
from functools import partial
from pathlib import Path

from PySide6.QtCore import QBuffer, Qt, Signal
from PySide6.QtGui import QKeySequence, QShortcut
from PySide6.QtWidgets import QFrame, QToolButton, QWidget

from voicelab_gui.analysis.highlights import find_highlights
from voicelab_gui.audio.convert import convert_to_track
from voicelab_gui.audio.plot_data import WaveformPeaks
from voicelab_gui.core.errors import InputError
from voicelab_gui.core.events import SPEAKERS, Speaker
from voicelab_gui.core.outcomes import Verdict
from voicelab_gui.core.record import CallRecord
from voicelab_gui.store.call_folder import CallFolder
from voicelab_gui.ui.icons import icon
from voicelab_gui.ui.live.playback_controls import PlaybackControls
from voicelab_gui.ui.plots.lanes import Lane
from voicelab_gui.ui.plots.waveform import Waveform
from voicelab_gui.ui.theme import DARK
from voicelab_gui.ui.widgets import dialogs
from voicelab_gui.ui.widgets.basic import ComboBox, ElidedLabel, column, icon_button, row, with_role
from voicelab_gui.ui.workspace import Workspace
from voicelab_gui.util.files import write_atomically
from voicelab_gui.util.threads import run_in_thread

_LEGEND = {
    "caller": ("square", "#3b82f6"),
    "agent": ("square", "#e8603a"),
    "pauses": ("square", DARK.muted),
    "overlaps": ("minus-thick", "#d4950d"),
    "tools": ("rhombus", "#7f8996"),
}
_Sources = list[tuple[Speaker | None, WaveformPeaks]]


class AudioPanel(QFrame):
    tracks_loaded = Signal()
    """It has more rows, or more to read, than it had."""

    def __init__(self, workspace: Workspace, shortcut_parent: QWidget) -> None:
        super().__init__()
        self._workspace = workspace
        self.waveform, self.playback_controls = Waveform(), PlaybackControls()
        self.track_picker = ComboBox("What to hear")
        self.track_picker.setMinimumWidth(130)
        self.track_picker.activated.connect(self._choose_tracks)
        self.spectrogram_button = icon_button("chart-histogram", "Spectrogram (S)", None)
        self.spectrogram_button.setCheckable(True)
        self.spectrogram_button.toggled.connect(self._lay_out)
        self.note = ElidedLabel(role="muted")
        save = workspace.tasks.make_callback(self, self._save_picture)
        actions: list[tuple[str, str, str, Callable[[], object]]] = [
            ("skip-next-outline", "Next problem", "N", self.go_to_next_finding),
            ("magnify-plus-outline", "Zoom in", "Ctrl+=", partial(self.waveform.zoom, 2)),
            ("magnify-minus-outline", "Zoom out", "Ctrl+-", partial(self.waveform.zoom, 0.5)),
            ("arrow-expand-horizontal", "Show the whole call", "Ctrl+0", self.waveform.zoom_to_fit),
        ]
        buttons = [icon_button(name, f"{text} ({keys})", act) for name, text, keys, act in actions]
        self.shortcuts = [
            QShortcut(
                QKeySequence(keys),
                shortcut_parent,
                act,
                context=Qt.ShortcutContext.WidgetWithChildrenShortcut,
            )
            for keys, act in (
                *(action[2:] for action in actions),
                ("Space", self.playback_controls.play_button.click),
                ("S", self.spectrogram_button.click),
                ("Z", self.waveform.zoom_to_selection),
            )
        ]
        picture = icon_button("image-outline", "Save as PNG", save)
        tools = row(
            self.playback_controls,
            self.track_picker,
            *buttons,
            self.spectrogram_button,
            picture,
            margin=4,
            spacing=2,
        )
        tools.setStretch(0, 1)
        self.legend = {name: self._key(name) for name in _LEGEND}
        keys = row(*self.legend.values(), self.note, self.playback_controls.device_label, spacing=2)
        keys.setStretch(len(_LEGEND), 1)
        keys.insertSpacing(len(_LEGEND) + 1, 10)
        keys.setContentsMargins(8, 0, 8, 0)
        self.note.setAlignment(Qt.AlignmentFlag.AlignRight | Qt.AlignmentFlag.AlignVCenter)
        self._picture = QWidget()
        self._picture.setLayout(column(keys, self.waveform, spacing=0))
        with_role(self, "panel").setLayout(column(tools, self._picture, spacing=0))
        self.layout().setStretch(1, 1)  # type: ignore[union-attr]

        self.sources: _Sources = []
        self.second_sources: _Sources = []
        self.verdict: Verdict | None = None
        self._record = CallRecord([])
        self._folder: CallFolder | None = None
        self._copies: tempfile.TemporaryDirectory[str] | None = None
        self.waveform.clicked.connect(self.playback_controls.seek)
        self.waveform.selection_changed.connect(
            lambda: self.playback_controls.set_selection(self.waveform.selection)
        )
        self.playback_controls.position_changed.connect(self.waveform.set_cursor)

    def load_call(self, folder: CallFolder, *, is_voice: bool, is_external: bool) -> None:
        self.release()
        self._folder, self.verdict = folder, None
        self.waveform.reset()
        if is_external:
            self._show([], None, "Reading the audio…")
            self._workspace.tasks.start(self, self._convert(folder))
        elif mixed := folder.mixed_track():
            self._show([(None, mixed)], None, "")
        elif is_voice:
            self._show([(who, folder.track_path(who)) for who in SPEAKERS], None, "")
        else:
            self._show([], None, "A text call has no sound.")

    def finish(self, verdict: Verdict, *, is_external: bool) -> None:
        """The call is over, so it is known what else it has."""
        self.verdict = verdict
        if self._folder and self.sources and not is_external and not self.second_sources:
            found = self._folder.alternate_recording()
            self.second_sources = [("caller", WaveformPeaks(found[1]))] if found else []
            self.note.setText(f"Second: {found[0].lower()}" if found else "No second recording")
            self._offer(found and found[0])

    def read_new_audio(self, record: CallRecord, status: str) -> bool:
        """Says whether there was more sound to read."""
        tracks = [peaks for _, peaks in (*self.sources, *self.second_sources)]
        self._record, grew = record, sum(peaks.read_more() for peaks in tracks)
        last_event = record.events[-1].at if record.events else 0.0
        seconds = max([last_event, *(peaks.seconds for peaks in tracks)])
        self.waveform.show_call(record, seconds, growing=status in ("waiting", "calling"))
        self.playback_controls.set_length(seconds, live=status == "calling")
        return bool(grew)

    def go_to_next_finding(self) -> None:
        if not (found := find_highlights(self._record, self.verdict)):
            self.note.setText("No failed check, slow reply or overlap")
            return
        number = next(
            (n for n, (at, _) in enumerate(found) if at > self.playback_controls.position + 0.001),
            0,
        )
        self.waveform.select(0, 0)
        self.playback_controls.seek(found[number][0])
        self.note.setText(f"{number + 1} of {len(found)}: {found[number][1]}")

    def release(self) -> None:
        self._folder = None
        self.playback_controls.reset([])
        self.playback_controls.set_length(0, live=False)
        if self._copies:
            self._copies.cleanup()

    async def _convert(self, folder: CallFolder) -> None:
        copies = self._copies = tempfile.TemporaryDirectory(ignore_cleanup_errors=True)
        own, troubles = {path: who for who, path in folder.tracks().items()}, []

        def readable(path: Path) -> Path | None:
            try:
                return convert_to_track(path, Path(copies.name, f"{path.stem}.wav"))
            except InputError as error:
                troubles.append(str(error))
                return None

        sources = [
            (own.get(path), track)
            for path in folder.playable_tracks()
            if (track := await run_in_thread(partial(readable, path)))
        ]
        found = folder.alternate_recording()
        second = await run_in_thread(partial(readable, found[1])) if found else None
        if self._folder is folder:
            note = (
                f"Second: {found[0].lower()}"
                if found
                else "No second recording"
                if sources
                else "This call has no audio"
            )
            self._show(
                sources,
                (found[0], second) if found and second else None,
                " ".join(troubles) or note,
            )
            self.tracks_loaded.emit()

    def _show(
        self, sources: list[tuple[Speaker | None, Path]], second: tuple[str, Path] | None, note: str
    ) -> None:
        self.sources = [(who, WaveformPeaks(track)) for who, track in sources]
        self.second_sources = [(None, WaveformPeaks(second[1]))] if second else []
        self.note.setText(note)
        self._offer(second and second[0])

    def _offer(self, second: str | None) -> None:
        self.track_picker.clear()
        solo: list[tuple[str, _Sources]] = [
            (f"{who.capitalize()} only", [(who, peaks)]) for who, peaks in self.sources if who
        ]
        for title, sources in (
            ("Both sides", self.sources),
            *solo,
            (second or "", self.second_sources),
        ):
            if sources:
                self.track_picker.addItem(title, [str(peaks.track) for _, peaks in sources])
        self.track_picker.view().setMinimumWidth(260)
        self.track_picker.setVisible(self.track_picker.count() > 1)
        self.spectrogram_button.setVisible(self.track_picker.count() > 0)
        self._choose_tracks()
        self._lay_out()

    def _choose_tracks(self) -> None:
        self.playback_controls.set_tracks(
            [Path(each) for each in self.track_picker.currentData() or ()]
        )

    def _lay_out(self) -> None:
        lanes = [
            Lane("wave", (who or "both").capitalize(), 1, [(who, peaks)])
            for who, peaks in self.sources
        ]
        spectra = [
            [Lane("spectrum", "0–8 kHz", 1.4, each)]
            * bool(each and self.spectrogram_button.isChecked())
            for each in (self.sources, self.second_sources)
        ]
        second = [Lane("wave", "Second", 1, self.second_sources)] * bool(self.second_sources)
        self.waveform.set_lanes([*lanes, *spectra[0], *second, *spectra[1]])
        self.waveform.setMinimumHeight(round(40 + 36 * self.waveform.lanes.lane_edges()[-1]))

    def _key(self, name: str) -> QToolButton:
        key = with_role(icon_button(_LEGEND[name][0], f"Show or hide the {name}", None), "legend")
        key.setIcon(icon(*_LEGEND[name]))
        key.setText(name.capitalize())
        key.setToolButtonStyle(Qt.ToolButtonStyle.ToolButtonTextBesideIcon)
        key.setCheckable(True)
        key.toggled.connect(partial(self.waveform.set_hidden, name))
        return key

    async def _save_picture(self) -> None:
        suggestion = (
            self._workspace.folder / f"{self._folder.path.name if self._folder else 'call'}.png"
        )
        if path := await dialogs.ask_output_path(self, "Save as PNG", suggestion):
            picture = QBuffer()
            self.grab(self._picture.geometry()).save(picture, "PNG")
            write_atomically(path, bytes(picture.data().data()))
