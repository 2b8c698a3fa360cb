"""Which speakers and which microphone, each with a test."""

import math
from functools import partial

from PySide6.QtGui import QShowEvent

from voicelab_gui.audio import devices
from voicelab_gui.core.errors import InputError
from voicelab_gui.core.threads import in_thread
from voicelab_gui.ui.jobs import JobButton
from voicelab_gui.ui.widgets import Choices, Page, Remark, column, frame, label, labelled, row
from voicelab_gui.ui.workspace import Workspace

_LISTEN_S = 2
_SILENCE = 0.003


class AudioPage(Page):
    def __init__(self, workspace: Workspace) -> None:
        super().__init__(margin=18, spacing=12)
        self._workspace = workspace
        self.pickers: dict[devices.Direction, Choices] = {}
        self.buttons: dict[devices.Direction, JobButton] = {}
        self.remark = Remark()
        advice = (
            "For hearing calls, previewing voices and speaking to an agent. "
            "Runs and recordings need no device."
        )
        self.add(label(advice, "hint", wrap=True))
        self._add_device(
            "output", "Speakers", JobButton("Test", "volume-high", workspace, self._ring)
        )
        self._add_device(
            "input", "Microphone", JobButton("Test", "microphone", workspace, self._listen)
        )
        self.add(self.remark)

    def showEvent(self, event: QShowEvent) -> None:
        self._workspace.banner.start(self._list(), expendable=True)

    def _add_device(self, direction: devices.Direction, title: str, test: JobButton) -> None:
        picker = self.pickers[direction] = Choices(title)
        self.buttons[direction] = test
        test.setAccessibleName(f"Test the {title.lower()}")
        picker.activated.connect(self._workspace.banner.starter(partial(self._keep, direction)))
        line = row(picker, test)
        line.setStretch(0, 1)
        self.add(frame(labelled(title, frame(column(line, test.remark)), 96))).setMaximumWidth(760)

    async def _list(self) -> None:
        self.remark.say("")
        for direction, picker in self.pickers.items():
            try:
                names = await in_thread(partial(devices.device_names, direction))
            except InputError as error:
                names = []
                self.remark.say(str(error), "warning")
            chosen = getattr(self._workspace.settings, f"{direction}_device")
            picker.clear()
            picker.addItem("The system's choice" if names else "None was found", None)
            for name in dict.fromkeys([*names, *filter(None, [chosen])]):
                picker.addItem(name if name in names else f"{name} (not plugged in)", name)
            picker.setCurrentIndex(max(0, picker.findData(chosen)))

    async def _keep(self, direction: devices.Direction) -> None:
        self._workspace.keep_settings(
            **{f"{direction}_device": self.pickers[direction].currentData()}
        )

    async def _ring(self) -> str:
        await in_thread(
            partial(devices.play, devices.chime(), self.pickers["output"].currentData())
        )
        return "A chime was played."

    async def _listen(self) -> str:
        self.buttons["input"].remark.say(
            f"The microphone is open for {_LISTEN_S} s. Say something.", "warning"
        )
        peak = await in_thread(
            partial(devices.loudest_input, self.pickers["input"].currentData(), _LISTEN_S)
        )
        if peak < _SILENCE:
            raise InputError("Nothing was heard. Check that it is not muted, and may be used.")
        return f"Heard, at up to {20 * math.log10(peak):.0f} dB of full scale. Nothing was kept."
