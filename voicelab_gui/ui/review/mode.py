"""Review mode: the project's judge metrics, and the chosen one's queue and agreement."""

from pathlib import Path

from PySide6.QtCore import Qt, Signal
from PySide6.QtWidgets import QListWidget, QStackedWidget, QTabWidget, QWidget

from voicelab_gui.core.threads import in_thread
from voicelab_gui.store.runs import find_runs
from voicelab_gui.ui.review.agreement import AgreementPage
from voicelab_gui.ui.review.labelling import Labelling
from voicelab_gui.ui.widgets import (
    STRETCH,
    Page,
    column,
    empty_state,
    figure,
    frame,
    label,
    row,
    splitter,
)
from voicelab_gui.ui.workspace import Workspace
from voicelab_gui.workflows.review.people import Callers, people_and_simulators
from voicelab_gui.workflows.review.rubrics import Rubric, gather

_PEOPLE = "Simulated callers\nbeside people"


class ReviewMode(QWidget):
    call_wanted = Signal(Path, str)

    def __init__(self, workspace: Workspace) -> None:
        super().__init__()
        self._workspace = workspace
        self.rubrics: list[Rubric] = []
        self.list = QListWidget()
        self.list.setAccessibleName("Judge metrics")
        self.list.setHorizontalScrollBarPolicy(Qt.ScrollBarPolicy.ScrollBarAlwaysOff)
        self.list.currentRowChanged.connect(self._show)
        self.labelling, self.agreement = Labelling(workspace.banner), AgreementPage(workspace)
        self.list.clicked.connect(self.labelling.take_keyboard)
        self.list.activated.connect(self.labelling.take_keyboard)
        self.labelling.labelled.connect(self._count)
        self.agreement.call_wanted.connect(self.call_wanted)
        self.tabs = QTabWidget()
        self.tabs.addTab(self.labelling, "&Label")
        self.tabs.addTab(self.agreement, "&Agreement")
        self.tabs.currentChanged.connect(self._show_tab)
        self.people = Page(margin=16, spacing=10)
        self._nothing = empty_state(
            "Nothing to review yet",
            "Run a suite that has a judged metric. Then label its calls here, without seeing "
            "the verdicts, to learn how far you can trust the judge.",
        )
        self._pages = QStackedWidget()
        for page in (self._nothing, self.tabs, self.people):
            self._pages.addWidget(page)
        side = frame(
            column(column(label("What to check", "heading"), margin=8), self.list, spacing=0)
        )
        self.setLayout(
            column(splitter(Qt.Orientation.Horizontal, (side, 250), (self._pages, 960), grows=1))
        )

    async def look_around(self) -> None:
        def read() -> tuple[list[Rubric], list[str], list[Callers]]:
            runs = find_runs(self._workspace.folder)
            return *gather(runs), people_and_simulators(runs)

        rubrics, troubles, callers = await in_thread(read)
        chosen = [(each.metric, each.model) for each in self.rubrics][self.list.currentRow() :][:1]
        self.list.clear()
        self.rubrics = rubrics
        self.list.addItems([*map(_title, rubrics), _PEOPLE])
        self._show_people(callers)
        again = (n for n, each in enumerate(rubrics) if [(each.metric, each.model)] == chosen)
        self.list.setCurrentRow(next(again, 0) if rubrics or callers else -1)
        if self.isVisible():
            self._show_tab()
        if troubles:
            self._workspace.banner.warn("\n".join(troubles))

    @property
    def _rubric(self) -> Rubric | None:
        number = self.list.currentRow()
        return self.rubrics[number] if 0 <= number < len(self.rubrics) else None

    def _show(self, number: int) -> None:
        if rubric := self._rubric:
            self.labelling.show_rubric(rubric)
            self.agreement.show_rubric(rubric)
        self._pages.setCurrentWidget(
            self.tabs if rubric else self.people if number >= 0 else self._nothing
        )

    def _show_tab(self) -> None:
        if rubric := self._rubric:
            if self.tabs.currentWidget() is self.agreement:
                self.agreement.show_rubric(rubric)
            else:
                self.labelling.take_keyboard()

    def _count(self) -> None:
        if rubric := self._rubric:
            self.list.currentItem().setText(_title(rubric))

    def _show_people(self, callers: list[Callers]) -> None:
        self.people.clear()
        self.people.add(label("Do simulated callers stand for people?", "title"))
        advice = (
            "Passes over all of this project's runs, with 95% intervals."
            if callers
            else (
                "No scenario has been played both ways yet. "
                "Open one, and choose Run › Play this scenario's caller."
            )
        )
        self.people.add(label(advice, "hint", wrap=True))
        for each in callers:
            self.people.add(
                label(f"{each.scenario} · {each.agent} · {each.mode}", "heading", wrap=True)
            )
            rates = (
                figure(str(each.human), "with a person"),
                figure(str(each.simulated), "simulated or scripted"),
            )
            self.people.add(frame(row(*rates, STRETCH, spacing=10)))


def _title(rubric: Rubric) -> str:
    done = sum(each.label is not None for each in rubric.calls)
    examples = f", {len(rubric.metric.examples)} examples" * bool(rubric.metric.examples)
    return (
        f"{rubric.metric.name}\n{rubric.model}{examples}\n{done:,} "
        f"of {len(rubric.calls):,} labelled"
    )
