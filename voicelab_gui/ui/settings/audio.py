"""The Audio page of Settings."""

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
from voicelab_gui.util.text import format_duration
from voicelab_gui.util.threads import run_in_thread

_MICROPHONE_TEST_S = 2
_MIN_AUDIBLE_PEAK = 0.003


class AudioPage(ScrollPage):
    """A page for choosing and testing the speakers and the microphone."""

    def __init__(self, workspace: Workspace) -> None:
        super().__init__(margin=18, spacing=12)
        self._workspace = workspace
        self.pickers: dict[devices.DeviceDirection, ComboBox] = {}
        self.buttons: dict[devices.DeviceDirection, JobButton] = {}
        self.message_label = MessageLabel()
        advice = (
            "The speakers and microphone are used to listen to calls, preview voices and speak to "
            "an agent. You do not need them to run a suite or analyse a recording."
        )
        self.add(label(advice, "hint", wrap=True))
        self._add_device(
            "output", "Speakers", JobButton("Test", "volume-high", workspace, self._test_speakers)
        )
        self._add_device(
            "input", "Microphone", JobButton("Test", "microphone", workspace, self._test_microphone)
        )
        self.add(self.message_label)

    def showEvent(self, event: QShowEvent) -> None:
        self._workspace.tasks.start(self, self._refresh_devices())

    def _add_device(
        self, direction: devices.DeviceDirection, title: str, test_button: JobButton
    ) -> None:
        picker = self.pickers[direction] = ComboBox(title)
        self.buttons[direction] = test_button
        test_button.setAccessibleName(f"Test the {title.lower()}")
        picker.activated.connect(self._workspace.tasks.guard(partial(self._save_device, direction)))
        line = row(picker, test_button)
        line.setStretch(0, 1)
        self.add(
            frame(labelled_row(title, frame(column(line, test_button.message_label)), 96))
        ).setMaximumWidth(760)

    async def _refresh_devices(self) -> None:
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
            picker.addItem("System default" if names else "No audio device found", None)
            for name in dict.fromkeys([*names, *filter(None, [chosen])]):
                picker.addItem(name if name in names else f"{name} (not plugged in)", name)
            picker.setCurrentIndex(max(0, picker.findData(chosen)))

    def _save_device(self, direction: devices.DeviceDirection) -> None:
        device = self.pickers[direction].currentData()
        if direction == "input":
            self._workspace.update_settings(input_device=device)
        else:
            self._workspace.update_settings(output_device=device)

    async def _test_speakers(self) -> str:
        await run_in_thread(
            partial(devices.play, devices.make_chime(), self.pickers["output"].currentData())
        )
        return "A test chime was played."

    async def _test_microphone(self) -> str:
        self.buttons["input"].message_label.show_message(
            f"Listening for {format_duration(_MICROPHONE_TEST_S)}. Say something.", "warning"
        )
        peak = await run_in_thread(
            partial(
                devices.measure_input_peak, self.pickers["input"].currentData(), _MICROPHONE_TEST_S
            )
        )
        if peak < _MIN_AUDIBLE_PEAK:
            raise InputError(
                "The microphone picked up no sound. "
                "Check that it is not muted and that Voice Lab has permission to use it."
            )
        peak_dbfs = 20 * math.log10(peak)
        return f"The microphone works (peak level {peak_dbfs:.0f} dBFS). No audio was saved."
