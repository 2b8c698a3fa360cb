"""Which editor or panel each `x-widget` and `x-panel` of the schemas stands for."""

from collections.abc import Callable
from functools import partial
from pathlib import Path

from voicelab_gui.ui.editors.connection import ConnectionTest
from voicelab_gui.ui.editors.models import ModelEditor, VoiceEditor
from voicelab_gui.ui.editors.parameters import ParametersEditor
from voicelab_gui.ui.editors.rows import RowsEditor
from voicelab_gui.ui.editors.small import SliderEditor, tool_name_editor, words_editor
from voicelab_gui.ui.editors.suite_size import suite_size
from voicelab_gui.ui.editors.try_metric import MetricTrial
from voicelab_gui.ui.editors.try_tool import ToolTrial
from voicelab_gui.ui.forms.editor import Panel, Surroundings
from voicelab_gui.ui.forms.form import make_editor
from voicelab_gui.ui.workspace import Workspace

_WIDGETS = {
    "model": ModelEditor,
    "parameters": ParametersEditor,
    "rows": RowsEditor,
    "slider": SliderEditor,
    "tool-name": tool_name_editor,
    "voice": VoiceEditor,
    "words": words_editor,
}
_PANELS = {
    "suite-size": Panel("", suite_size),
    "test-connection": Panel("", ConnectionTest, follows=True),
    "try-metric": Panel("Try it on a stored call", MetricTrial),
    "try-tool": Panel("Try a call", ToolTrial),
}


def surroundings(
    workspace: Workspace, path: Path, open_file: Callable[[Path], None] = lambda path: None
) -> Surroundings:
    return Surroundings(workspace, path, open_file, partial(make_editor, _WIDGETS), _PANELS)
