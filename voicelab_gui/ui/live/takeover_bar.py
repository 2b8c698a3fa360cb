"""The controls for a person who has taken over a call as the caller."""

import math
from collections.abc import Callable
from typing import Literal

from PySide6.QtCore import Signal
from PySide6.QtWidgets import QFrame, QProgressBar

from voicelab_gui.call.human_takeover import MicrophoneMode, TakeoverCommand, TakeoverState
from voicelab_gui.ui.settings.audio import AudioPage
from voicelab_gui.ui.widgets import dialogs
from voicelab_gui.ui.widgets.basic import (
    ComboBox,
    MessageLabel,
    button,
    column,
    frame,
    icon_button,
    label,
    row,
    with_role,
)
from voicelab_gui.ui.widgets.text_fields import line_field
from voicelab_gui.ui.workspace import Workspace

_INPUT_MODES = {"push": "Push to talk", "open": "Open microphone", "typing": "Typing only"}
_MIN_LEVEL_DB = -50


class _LevelMeter(QProgressBar):
    """A bar that shows an audio level in decibels."""

    def __init__(self, accessible_name: str) -> None:
        super().__init__(textVisible=False, minimum=_MIN_LEVEL_DB, maximum=0)
        self.setAccessibleName(accessible_name)
        self.setMinimumWidth(50)
        self.show_level(0)

    def show_level(self, peak: float) -> None:
        self.setValue(max(_MIN_LEVEL_DB, min(0, round(20 * math.log10(peak or 1e-9)))))


class TakeoverBar(QFrame):
    """The microphone, typing and hang-up controls for a person who is acting as the caller.

    The bar also tracks whether the microphone is open, because no other widget opens it.
    """

    microphone_changed = Signal(bool)
    """Emitted with the value of `is_microphone_active`."""

    def __init__(self, workspace: Workspace, send: Callable[[TakeoverCommand], None]) -> None:
        super().__init__()
        self._workspace = workspace
        self._send = send
        self.state = TakeoverState()
        self._call_id = ""
        self._is_voice = True
        self._requested_microphone: MicrophoneMode = "closed"
        self.input_mode_picker = ComboBox("How you talk to the agent")
        for name, title in _INPUT_MODES.items():
            self.input_mode_picker.addItem(title, name)
        self.input_mode_picker.setCurrentIndex(
            max(0, self.input_mode_picker.findData(workspace.settings.way_to_talk))
        )
        self.input_mode_picker.setMinimumWidth(150)
        self.talk_button = button("Hold to talk", None, "microphone", "primary")
        self.talk_button.setToolTip("Hold this button or the Space bar while you speak")
        self.mute_button = button("Mute", None, "microphone-off")
        self.mute_button.setCheckable(True)
        self.meters = _LevelMeter("Your microphone level"), _LevelMeter("The agent's audio level")
        devices_button = icon_button(
            "tune-vertical",
            "Choose and test audio devices",
            workspace.tasks.make_callback(self, self._open_audio_settings),
        )
        levels = (label("You", "caller"), self.meters[0], label("Agent", "agent"), self.meters[1])
        self._voice_controls = frame(
            row(self.input_mode_picker, self.talk_button, self.mute_button, *levels, devices_button)
        )
        self.text_input = line_field(
            accessible_name="Type a reply to the agent instead of speaking",
            placeholder="Type a reply and press Enter",
        )
        self.text_input.setProperty("scratch", True)
        self.keypad_button = icon_button(
            "dialpad",
            "Send the typed digits as keypad presses",
            lambda: self._send_typed_text("press"),
        )
        self.hand_back_button = button("Hand call back", self._hand_back, "robot-outline")
        self.hand_back_button.setToolTip(
            "Stop being the caller, and let the scripted or simulated caller continue the call"
        )
        self.hang_up_button = button("Hang up", self._hang_up, "phone-hangup")
        self.message_label = MessageLabel()
        text_row = row(
            self.text_input, self.keypad_button, self.hand_back_button, self.hang_up_button
        )
        with_role(self, "notice").setLayout(
            column(self._voice_controls, text_row, self.message_label, margin=8)
        )
        self.text_input.returnPressed.connect(lambda: self._send_typed_text("say"))
        self.input_mode_picker.activated.connect(workspace.tasks.guard(self._save_input_mode))
        self.input_mode_picker.currentIndexChanged.connect(self._update_microphone)
        for signal in (
            self.talk_button.pressed,
            self.talk_button.released,
            self.mute_button.toggled,
        ):
            signal.connect(self._update_microphone)
        self.hide()

    @property
    def is_microphone_active(self) -> bool:
        """Whether the user's microphone is on, or a request to turn it on is pending."""
        return self._requested_microphone != "closed" or self.state.microphone_open

    def show_state(
        self, call_id: str, state: TakeoverState, *, is_voice: bool, can_hand_back: bool
    ) -> None:
        """Show whether a person is acting as a call's caller, and link the controls to the call."""
        self._call_id = call_id
        previous = self.state
        self.state = state
        self._is_voice = is_voice
        self.setVisible(state.held)
        self._voice_controls.setVisible(is_voice)
        self.hand_back_button.setVisible(can_hand_back)
        for meter, level in zip(self.meters, (state.level, state.agent_level), strict=True):
            meter.show_level(level)
        turn_prompt = f"This turn is yours. {state.cue}".strip() if state.for_one_turn else ""
        self.message_label.show_message(
            state.problem or state.advice or turn_prompt, "error" if state.problem else "warning"
        )
        if state.held and not previous.held:
            self.hang_up_button.setText("Hang up")
            self.setEnabled(True)
            self._update_microphone()
            (self.talk_button if self.talk_button.isVisible() else self.text_input).setFocus()
        elif not state.held or (state.problem and not previous.problem):
            self._requested_microphone = "closed"
        self.microphone_changed.emit(self.is_microphone_active)

    def _update_microphone(self, *_: object) -> None:
        input_mode = self.input_mode_picker.currentData() if self._is_voice else "typing"
        self.talk_button.setVisible(input_mode == "push")
        self.mute_button.setVisible(input_mode == "open")
        self.mute_button.setText("Unmute" if self.mute_button.isChecked() else "Mute")
        is_live = (
            self.talk_button.isDown() if input_mode == "push" else not self.mute_button.isChecked()
        )
        if input_mode == "typing":
            self._set_microphone("closed")
        else:
            self._set_microphone("live" if is_live else "muted")

    def _set_microphone(self, mode: MicrophoneMode) -> None:
        if self.state.held:
            self._requested_microphone = mode
            settings = self._workspace.settings
            # The window must show its microphone indicator before the microphone opens.
            self.microphone_changed.emit(self.is_microphone_active)
            self._send(
                TakeoverCommand(
                    call_id=self._call_id,
                    action="microphone",
                    microphone=mode,
                    input_device=settings.input_device,
                    output_device=settings.output_device,
                )
            )

    def _hand_back(self) -> None:
        self._send(TakeoverCommand(call_id=self._call_id, action="hand_back"))

    def _hang_up(self) -> None:
        """Ask the process that runs the call to end it, and disable the controls.

        The call ends once the person's last words are transcribed, which can take a moment.
        """
        self._send(TakeoverCommand(call_id=self._call_id, action="hang_up"))
        self.hang_up_button.setText("Hanging up…")
        self.setEnabled(False)

    def _send_typed_text(self, action: Literal["say", "press"]) -> None:
        self._send(
            TakeoverCommand(call_id=self._call_id, action=action, text=self.text_input.text())
        )
        self.text_input.clear()

    def _save_input_mode(self) -> None:
        self._workspace.update_settings(way_to_talk=self.input_mode_picker.currentData())

    async def _open_audio_settings(self) -> None:
        self._set_microphone("closed")
        dialog = dialogs.Dialog(self.window(), "Choose and test audio devices", "Done", (720, 300))
        dialog.set_content(AudioPage(self._workspace))
        dialog.cancel_button.hide()
        await dialogs.run_dialog(dialog)
        self._update_microphone()
