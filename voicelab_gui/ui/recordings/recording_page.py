"""The page that plays a recording's pauses and overlaps, and edits who spoke when."""

from collections.abc import Callable
from functools import partial

from PySide6.QtCore import QModelIndex, Qt, Signal
from PySide6.QtGui import QCursor
from PySide6.QtWidgets import QMenu, QWidget

from voicelab_gui.analysis.timing_summary import find_worst_moments
from voicelab_gui.core.errors import VoiceLabError
from voicelab_gui.recordings import corrections
from voicelab_gui.recordings.analysis import (
    FINDING_KIND_NAMES,
    LABELLED_BY_RULES,
    RecordingAnalysis,
    SpeakerSegment,
)
from voicelab_gui.recordings.reports import SUMMARY_COLUMNS, format_summary_cells
from voicelab_gui.store.run_folder import RunFolder
from voicelab_gui.store.run_info import PlannedCall
from voicelab_gui.ui.live.call_view import CallView
from voicelab_gui.ui.recordings.correction_history import CorrectionHistory
from voicelab_gui.ui.widgets.basic import (
    ComboBox,
    button,
    column,
    empty_state,
    escape_ampersands,
    frame,
    icon_button,
    label,
    link_button,
    row,
)
from voicelab_gui.ui.widgets.lazy import LazyWidget
from voicelab_gui.ui.widgets.tables import TableCell, make_static_table
from voicelab_gui.ui.workspace import Workspace
from voicelab_gui.util.text import format_timestamp

_PLAYBACK_MARGIN_S = 1.0
"""The seconds of audio that are played before and after a finding."""
_STATUS_BY_LABEL = {"natural": "pass", "unnatural": "fail", None: "error"}


class RecordingPage(CallView):
    """Shows an analysed recording and its findings, with controls to correct who spoke when."""

    SPLITTER_KEY = "RecordingPage"

    corrected = Signal()
    """Emitted after a correction has been saved or undone."""

    def __init__(
        self, workspace: Workspace, run: RunFolder, call: PlannedCall, analysis: RecordingAnalysis
    ) -> None:
        super().__init__(workspace)
        self._run = run
        self._call = call
        self._banner = workspace.banner
        self._history = CorrectionHistory(run.path, run.call_folder(call.id), analysis)
        self.agent_picker = ComboBox("Speaker who is the agent")
        self.agent_picker.setToolTip("Choose which speaker is the agent.")
        self.agent_picker.setMinimumWidth(170)
        self.agent_picker.activated.connect(self._choose_agent)
        self.correct_button = button("Edit segment", None, "pencil-outline")
        self.correct_button.setToolTip(
            "Correct who spoke at the playback position. You can also right-click the timeline."
        )
        menu = QMenu(self)
        self.correct_button.setMenu(menu)
        menu.aboutToShow.connect(lambda: self.fill_menu(menu, self.playback_controls.position))
        self.undo_button = icon_button("undo", "Undo the last speaker correction", self._undo)
        for number, control in enumerate(
            (self.agent_picker, self.correct_button, self.undo_button), 1
        ):
            self.header_layout.insertWidget(number, control)
        self.findings = LazyWidget(self._make_findings_tab)
        self.tabs.insertTab(0, self.findings, "Findings")
        self.tabs.setCurrentIndex(0)
        self._show_analysis()

    @property
    def analysis(self) -> RecordingAnalysis:
        return self._history.analysis

    def hideEvent(self, event: object) -> None:
        self.playback_controls.pause()

    def play_finding(self, index: QModelIndex) -> None:
        """Zoom to the finding, such as a long pause, in the table row `index`, and play it."""
        finding = self.analysis.findings[index.row()]
        self.waveform.select(finding.start - _PLAYBACK_MARGIN_S, finding.end + _PLAYBACK_MARGIN_S)
        self.waveform.view.setXRange(*self.analysis.get_clip_window(finding), padding=0.1)
        self.playback_controls.seek(finding.start - _PLAYBACK_MARGIN_S)
        self.playback_controls.toggle()

    def fill_menu(self, menu: QMenu, seconds: float) -> None:
        """Fill `menu` with commands that correct who spoke at `seconds` into the recording."""
        analysis = self.analysis
        selection = self.waveform.selection
        speakers = [*analysis.speakers, self._make_speaker_name()]
        menu.clear()

        def add_correction(
            submenu: QMenu, text: str, old: SpeakerSegment | None, *new: SpeakerSegment
        ) -> None:
            change = partial(corrections.replace_segment, analysis, old, *new)
            submenu.addAction(escape_ampersands(text), partial(self._correct, change))

        for segment in analysis.segments:
            if not segment.start <= seconds <= segment.end:
                continue
            span = f"{format_timestamp(segment.start, 1)} to {format_timestamp(segment.end, 1)}"
            segment_menu = menu.addMenu(escape_ampersands(f"{segment.speaker}, {span}"))
            for speaker in speakers:
                if speaker != segment.speaker:
                    reassigned = segment.model_copy(update={"speaker": speaker})
                    add_correction(segment_menu, f"Assign to {speaker}", segment, reassigned)
            if segment.start + 0.01 < seconds < segment.end - 0.01:
                before = corrections.resize_segment(segment, segment.start, seconds)
                after = corrections.resize_segment(segment, seconds, segment.end)
                add_correction(segment_menu, "Split segment here", segment, before, after)
            if selection:
                resized = corrections.resize_segment(segment, *selection)
                add_correction(segment_menu, "Resize segment to the selection", segment, resized)
            add_correction(segment_menu, "Remove segment", segment)
        selection_menu = menu.addMenu("Mark the selected audio as spoken by")
        selection_menu.setEnabled(selection is not None)
        if selection:
            start, end = (round(min(edge, analysis.duration), 3) for edge in selection)
            for speaker in speakers:
                added = SpeakerSegment(speaker=speaker, start=start, end=end)
                add_correction(selection_menu, speaker, None, added)

    def show_timeline_menu(self, seconds: float) -> None:
        menu = QMenu(self)
        menu.setAttribute(Qt.WidgetAttribute.WA_DeleteOnClose)
        self.fill_menu(menu, seconds)
        menu.popup(QCursor.pos())

    def _make_speaker_name(self) -> str:
        """Return an unused name for a new speaker, such as "Speaker 3"."""
        taken = self.analysis.speakers
        names = (f"Speaker {len(taken) + offset}" for offset in range(1, len(taken) + 2))
        return next(name for name in names if name not in taken)

    def _choose_agent(self) -> None:
        self._correct(
            partial(corrections.set_agent_speaker, self.analysis, self.agent_picker.currentData())
        )

    def _correct(self, change: Callable[[], RecordingAnalysis]) -> None:
        self._change_history(lambda: self._history.apply(change()))

    def _undo(self) -> None:
        self._change_history(self._history.undo)

    def _change_history(self, change: Callable[[], None]) -> None:
        """Run `change`, which corrects who spoke when or undoes a correction, and show the result.

        If the change fails, its error is shown instead.
        """
        self.playback_controls.pause()
        try:
            change()
        except VoiceLabError as error:
            self._banner.show_error(str(error))
        else:
            self.corrected.emit()
        self._show_analysis()

    def _show_analysis(self) -> None:
        """Show the current analysis, keeping the playback position and the zoom."""
        analysis = self.analysis
        left, right = self.waveform.visible_range
        position = self.playback_controls.position
        was_shown = self.current_call is not None
        self.agent_picker.clear()
        for name in analysis.speakers:
            self.agent_picker.addItem(f"Agent: {name}", name)
        self.agent_picker.setCurrentIndex(self.agent_picker.findData(analysis.agent))
        self.undo_button.setEnabled(self._history.can_undo)
        self.show_call(self._run, self._call, self._run.load_verdict(self._call.id).outcome)
        self.title_label.setText(self._call.scenario)
        self.findings.invalidate()
        if was_shown:
            self.playback_controls.seek(position)
            self.waveform.view.setXRange(left, right, padding=0)

    def _make_findings_tab(self) -> QWidget:
        analysis = self.analysis
        cells = zip(SUMMARY_COLUMNS, format_summary_cells(analysis), strict=True)
        *totals, worst_text = (f"{heading} {value}" for heading, value in cells)
        worst = find_worst_moments(self.record).get("latency")
        self.worst_link = link_button(
            worst_text, partial(self.go_to_moment, worst) if worst else None, "target"
        )
        self.worst_link.setToolTip("Show the slowest reply on the timeline")
        self.worst_link.setEnabled(worst is not None)
        summary = row(label("   ·   ".join(totals), wrap=True), self.worst_link)
        summary.setStretch(0, 1)
        warnings = filter(None, (analysis.speaker_doubt, *analysis.warnings))
        header = column(
            summary,
            label(analysis.speaker_summary, "hint", wrap=True),
            *(label(text, "warning", wrap=True) for text in warnings),
            margin=10,
            spacing=2,
        )
        if not analysis.findings:
            advice = "Voice Lab found no reply delay, pause or overlap long enough to report."
            return frame(column(header, empty_state("No findings", advice)), "panel")
        rows = [
            [
                TableCell(format_timestamp(finding.start, 1)),
                TableCell(FINDING_KIND_NAMES[finding.kind]),
                TableCell(str(finding)),
                TableCell(
                    (finding.label or "not rated").capitalize(), _STATUS_BY_LABEL[finding.label]
                ),
                TableCell(
                    f"Built-in rule: {finding.reason}"
                    if finding.labelled_by == LABELLED_BY_RULES
                    else f"{finding.labelled_by}: {finding.reason}"
                ),
            ]
            for finding in analysis.findings
        ]
        titles = ("Time", "Finding", "Details (click to play)", "Natural?", "Reason")
        self.table = make_static_table("Findings", titles, rows, (62, 86, 290, 110, 200))
        self.table.clicked.connect(self.play_finding)
        self.table.activated.connect(self.play_finding)
        return frame(column(header, self.table, spacing=0), "panel")
