"""Lists the custom widgets that a form can use in place of, or beside, its standard fields.

A field's JSON Schema names its editor in `x-widget`, and an object's schema names an extra panel in
`x-panel`.
"""

from collections.abc import Callable
from functools import partial
from pathlib import Path

from voicelab_gui.ui.editors.connection_panel import ConnectionTestPanel
from voicelab_gui.ui.editors.model_and_voice import ModelEditor, VoiceEditor
from voicelab_gui.ui.editors.single_line import (
    SliderEditor,
    make_tool_name_editor,
    make_word_list_editor,
)
from voicelab_gui.ui.editors.suite_size import make_suite_size_panel
from voicelab_gui.ui.editors.tool_parameters import ParametersEditor
from voicelab_gui.ui.editors.try_metric_panel import TryMetricPanel
from voicelab_gui.ui.editors.try_tool_panel import TryToolPanel
from voicelab_gui.ui.editors.variables_table import VariablesTableEditor
from voicelab_gui.ui.forms.base import EditorContext, PanelSpec
from voicelab_gui.ui.forms.form import make_editor
from voicelab_gui.ui.workspace import Workspace

_WIDGETS = {
    "model": ModelEditor,
    "parameters": ParametersEditor,
    "rows": VariablesTableEditor,
    "slider": SliderEditor,
    "tool-name": make_tool_name_editor,
    "voice": VoiceEditor,
    "words": make_word_list_editor,
}
_PANELS = {
    "suite-size": PanelSpec("", make_suite_size_panel),
    "test-connection": PanelSpec("", ConnectionTestPanel, is_after_fields=True),
    "try-metric": PanelSpec("Try this metric on a stored call", TryMetricPanel),
    "try-tool": PanelSpec("Try this tool", TryToolPanel),
}


def make_editor_context(
    workspace: Workspace, path: Path, open_file: Callable[[Path], None] = lambda path: None
) -> EditorContext:
    """Return the state that all widgets share in the form that edits the file at `path`.

    An editor calls `open_file` when the user asks to open a file that a field refers to.
    """
    return EditorContext(workspace, path, open_file, partial(make_editor, _WIDGETS), _PANELS)
