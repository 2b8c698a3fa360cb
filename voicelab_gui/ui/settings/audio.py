"""Which speakers and which microphone, each with a test."""

import math
from functools import partial

from PySide6.QtGui import QShowEvent

from voicelab_gui.audio import devices
from voicelab_gui.core.errors import InputError
from voicelab_gui.ui.widgets.basic import (
    ComboBox,
    MessageLabel,
    ScrollPage,
    column,
    frame,
    label,
    labelled_row,
    row,
)
from voicelab_gui.ui.widgets.jobs import JobButton
from voicelab_gui.ui.workspace import Workspace
from voicelab_gui.util.threads import run_in_thread

_LISTEN_S = 2
_SILENCE = 0.003


class AudioPage(ScrollPage):
    def __init__(self, workspace: Workspace) -> None:
        super().__init__(margin=18, spacing=12)
        self._workspace = workspace
        self.pickers: dict[devices.DeviceDirection, ComboBox] = {}
        self.buttons: dict[devices.DeviceDirection, JobButton] = {}
        self.message_label = MessageLabel()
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
        self.add(self.message_label)

    def showEvent(self, event: QShowEvent) -> None:
        self._workspace.tasks.start(self, self._list())

    def _add_device(self, direction: devices.DeviceDirection, title: str, test: JobButton) -> None:
        picker = self.pickers[direction] = ComboBox(title)
        self.buttons[direction] = test
        test.setAccessibleName(f"Test the {title.lower()}")
        picker.activated.connect(self._workspace.tasks.guard(partial(self._save_device, direction)))
        line = row(picker, test)
        line.setStretch(0, 1)
        self.add(
            frame(labelled_row(title, frame(column(line, test.message_label)), 96))
        ).setMaximumWidth(760)

    async def _list(self) -> None:
        self.message_label.show_message("")
        for direction, picker in self.pickers.items():
            try:
                names = await run_in_thread(partial(devices.list_device_names, direction))
            except InputError as error:
                names = []
                self.message_label.show_message(str(error), "warning")
            settings = self._workspace.settings
            chosen = settings.input_device if direction == "input" else settings.output_device
            picker.clear()
            picker.addItem("The system's choice" if names else "None was found", None)
            for name in dict.fromkeys([*names, *filter(None, [chosen])]):
                picker.addItem(name if name in names else f"{name} (not plugged in)", name)
            picker.setCurrentIndex(max(0, picker.findData(chosen)))

    def _save_device(self, direction: devices.DeviceDirection) -> None:
        device = self.pickers[direction].currentData()
        if direction == "input":
            self._workspace.update_settings(input_device=device)
        else:
            self._workspace.update_settings(output_device=device)

    async def _ring(self) -> str:
        await run_in_thread(
            partial(devices.play, devices.make_chime(), self.pickers["output"].currentData())
        )
        return "A chime was played."

    async def _listen(self) -> str:
        self.buttons["input"].message_label.show_message(
            f"The microphone is open for {_LISTEN_S} s. Say something.", "warning"
        )
        peak = await run_in_thread(
            partial(devices.measure_input_peak, self.pickers["input"].currentData(), _LISTEN_S)
        )
        if peak < _SILENCE:
            raise InputError("Nothing was heard. Check that it is not muted, and may be used.")
        return f"Heard, at up to {20 * math.log10(peak):.0f} dB of full scale. Nothing was kept."
