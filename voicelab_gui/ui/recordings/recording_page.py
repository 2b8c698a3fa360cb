"""One recording: its findings, each of which plays, and corrections to who spoke when."""

from collections.abc import Callable
from functools import partial

from PySide6.QtCore import QModelIndex, Qt, Signal
from PySide6.QtGui import QCursor
from PySide6.QtWidgets import QMenu, QWidget

from voicelab_gui.core.errors import VoiceLabError
from voicelab_gui.recordings import corrections
from voicelab_gui.recordings.analysis import (
    FINDING_KIND_NAMES,
    LABELLED_BY_RULES,
    RecordingAnalysis,
    SpeakerSegment,
)
from voicelab_gui.recordings.reports import SUMMARY_COLUMNS, format_summary_cells, format_timestamp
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
)
from voicelab_gui.ui.widgets.lazy import LazyWidget
from voicelab_gui.ui.widgets.tables import TableCell, make_static_table
from voicelab_gui.ui.workspace import Workspace

_LEAD_S = 1.0
_STATUS = {"natural": "pass", "unnatural": "fail", None: "error"}


class RecordingPage(CallView):
    """An analysed recording, with its findings and controls to correct who spoke when."""

    SPLITTER_KEY = "RecordingPage"

    corrected = Signal()

    def __init__(
        self, workspace: Workspace, run: RunFolder, call: PlannedCall, analysis: RecordingAnalysis
    ) -> None:
        super().__init__(workspace)
        self._run = run
        self._call = call
        self._banner = workspace.banner
        self._history = CorrectionHistory(run.path, run.call_folder(call.id), analysis)
        self.agent_picker = ComboBox("The agent is")
        self.agent_picker.setMinimumWidth(170)
        self.agent_picker.activated.connect(self._choose_agent)
        self.correct_button = button("Correct", None, "pencil-outline")
        self.correct_button.setToolTip("The segment at the cursor. Or right-click the timeline.")
        self.correct_button.setMenu(menu := QMenu(self))
        menu.aboutToShow.connect(lambda: self.fill_menu(menu, self.playback_controls.position))
        self.undo_button = icon_button("undo", "Undo the last correction", self._undo)
        for number, part in enumerate(
            (self.agent_picker, self.correct_button, self.undo_button), 1
        ):
            self.header_layout.insertWidget(number, part)
        self.findings = LazyWidget(self._findings)
        self.tabs.insertTab(0, self.findings, "Findings")
        self.tabs.setCurrentIndex(0)
        self._show()

    @property
    def analysis(self) -> RecordingAnalysis:
        return self._history.analysis

    def hideEvent(self, event: object) -> None:
        self.playback_controls.pause()

    def play_finding(self, index: QModelIndex) -> None:
        found = self.analysis.findings[index.row()]
        self.waveform.select(found.start - _LEAD_S, found.end + _LEAD_S)
        self.waveform.view.setXRange(*self.analysis.get_clip_window(found), padding=0.1)
        self.playback_controls.seek(found.start - _LEAD_S)
        self.playback_controls.toggle()

    def fill_menu(self, menu: QMenu, at: float) -> None:
        analysis, selection = self.analysis, self.waveform.selection
        names = [*analysis.speakers, self._new_name()]
        menu.clear()

        def offer(
            where: QMenu, text: str, old: SpeakerSegment | None, *new: SpeakerSegment
        ) -> None:
            change = partial(corrections.replace_segment, analysis, old, *new)
            where.addAction(escape_ampersands(text), partial(self._correct, change))

        for each in (each for each in analysis.segments if each.start <= at <= each.end):
            span = f"{format_timestamp(each.start)} to {format_timestamp(each.end)}"
            own = menu.addMenu(escape_ampersands(f"{each.speaker}, {span}"))
            for name in (name for name in names if name != each.speaker):
                offer(own, f"Give it to {name}", each, each.model_copy(update={"speaker": name}))
            if each.start + 0.01 < at < each.end - 0.01:
                halves = ((each.start, at), (at, each.end))
                offer(
                    own,
                    "Split it here",
                    each,
                    *(corrections.resize_segment(each, *h) for h in halves),
                )
            if selection:
                offer(
                    own,
                    "Fit it to the selection",
                    each,
                    corrections.resize_segment(each, *selection),
                )
            offer(own, "Remove it", each)
        adding = menu.addMenu("Mark the selection as speech")
        adding.setEnabled(selection is not None)
        if selection:
            start, end = (round(min(edge, analysis.duration), 3) for edge in selection)
            for name in names:
                offer(adding, name, None, SpeakerSegment(speaker=name, start=start, end=end))

    def show_timeline_menu(self, seconds: float) -> None:
        menu = QMenu(self)
        menu.setAttribute(Qt.WidgetAttribute.WA_DeleteOnClose)
        self.fill_menu(menu, seconds)
        menu.popup(QCursor.pos())

    def _new_name(self) -> str:
        taken = self.analysis.speakers
        names = (f"Speaker {len(taken) + more}" for more in range(1, len(taken) + 2))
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
        """Apply or undo a correction, and show the result or the error."""
        self.playback_controls.pause()
        try:
            change()
        except VoiceLabError as error:
            self._banner.show_error(str(error))
        else:
            self.corrected.emit()
        self._show()

    def _show(self) -> None:
        analysis, (left, right), at = (
            self.analysis,
            self.waveform.visible_range,
            self.playback_controls.position,
        )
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
            self.playback_controls.seek(at)
            self.waveform.view.setXRange(left, right, padding=0)

    def _findings(self) -> QWidget:
        analysis = self.analysis
        totals = "   ·   ".join(
            f"{a} {b}" for a, b in zip(SUMMARY_COLUMNS, format_summary_cells(analysis), strict=True)
        )
        head = column(
            label(totals, wrap=True),
            label(analysis.speaker_summary, "hint", wrap=True),
            *(label(text, "warning", wrap=True) for text in analysis.warnings),
            margin=10,
            spacing=2,
        )
        if not analysis.findings:
            advice = "Nothing that could be measured went over its threshold."
            return frame(column(head, empty_state("No findings", advice)), "panel")
        rows = [
            [
                TableCell(format_timestamp(each.start)),
                TableCell(FINDING_KIND_NAMES[each.kind]),
                TableCell(str(each)),
                TableCell((each.label or "no label").capitalize(), _STATUS[each.label]),
                TableCell(
                    f"Rule: {each.reason}"
                    if each.labelled_by == LABELLED_BY_RULES
                    else f"{each.labelled_by}: {each.reason}"
                ),
            ]
            for each in analysis.findings
        ]
        titles = ("At", "Finding", "What (click to hear it)", "Label", "Why")
        self.table = make_static_table("Findings", titles, rows, (62, 86, 290, 110, 200))
        self.table.clicked.connect(self.play_finding)
        self.table.activated.connect(self.play_finding)
        return frame(column(head, self.table, spacing=0), "panel")
