"""An EVA agent file as a prompt and tools. The module that it names is never loaded."""

from dataclasses import dataclass
from typing import Any

from voicelab_gui.config.tools.parameter_schema import normalize_schema
from voicelab_gui.core.errors import FileError
from voicelab_gui.importers.common.base import ImportSource
from voicelab_gui.importers.common.files import find_data_file
from voicelab_gui.importers.common.models import get_field, get_normalised_keys
from voicelab_gui.importers.eva.expected_trace import NO_RESULT_MESSAGE
from voicelab_gui.importers.eva.models import EvaAgentFile, EvaAgentOverride, EvaParameter, EvaTool

_KEYS = {"role", "instructions", "tools", "id"}


def is_agent_file(data: Any) -> bool:
    keys = get_normalised_keys(data)
    is_run_settings = "run_id" in keys or "agent_config_path" in keys
    has_module = "tool_module_path" in keys and not keys.isdisjoint({"instructions", "tools"})
    return not is_run_settings and (has_module or ("role" in keys and len(keys & _KEYS) >= 3))


@dataclass(frozen=True)
class EvaAgent:
    source: ImportSource
    file: EvaAgentFile
    greeting: str = ""

    def get_enabled_tools(self, override: EvaAgentOverride | None = None) -> dict[str, EvaTool]:
        enabled = override.tools_enabled if override else None
        return {
            tool.function_name: tool
            for tool in self.file.tools
            if not enabled or tool.id in enabled or tool.name in enabled
        }

    def add_to_draft(self, name: str = "", override: EvaAgentOverride | None = None) -> str:
        file, own = self.file, override or EvaAgentOverride()
        parts = (
            file.role,
            own.personality or file.personality,
            own.instructions or file.instructions,
        )
        return self.source.add_document(
            (),
            "agent",
            name or file.name,
            type="model",
            prompt="\n\n".join(part.strip() for part in parts if part.strip()),
            greeting=self.greeting,
            tools=[self._add_tool(tool) for tool in self.get_enabled_tools(override).values()],
        )

    def _add_tool(self, tool: EvaTool) -> str:
        parameters = [*tool.required_parameters, *tool.optional_parameters]
        schema = {
            "type": "object",
            "properties": {parameter.name: _schema(parameter) for parameter in parameters},
            "required": [parameter.name for parameter in tool.required_parameters],
        }
        return self.source.add_document(
            ("tools",),
            "tool",
            tool.function_name,
            description=tool.description,
            parameters=normalize_schema(schema),
            mock={"error": NO_RESULT_MESSAGE},
            ends_call=(tool.tool_type == "system" and "transfer" in tool.function_name) or None,
        )


def read_agent(source: ImportSource, language: str = "en") -> EvaAgent | None:
    if not (file := source.parse_as(EvaAgentFile)):
        return None
    if file.tools:
        source.warn(
            ("tool_module_path",),
            "What the tools do is Python code, which is neither imported nor run.",
            "A tool answers with an error unless a scenario's mocks have a result for it.",
        )
    return EvaAgent(source, file, _greeting(source, language))


def _greeting(source: ImportSource, language: str) -> str:
    path, greeting = find_data_file(source.path.parent, "initial_messages"), None
    try:
        if path:
            greeting = get_field(ImportSource(source.draft.read(path), source.draft).data, language)
    except FileError as error:
        source.warn((), f"Its greetings cannot be read. {error}")
        return ""
    if isinstance(greeting, str):
        return greeting
    message = f'No initial_messages.yaml beside this file has a greeting for "{language}".'
    source.warn((), message, "The agent's model chooses its own.")
    return ""


def _schema(parameter: EvaParameter) -> dict[str, Any]:
    schema = parameter.model_dump(exclude={"name", "additional_properties"})
    schema["additionalProperties"] = parameter.additional_properties
    if str(parameter.type).lower() in ("list", "array") and not parameter.items:
        schema["items"] = {}  # Providers refuse a list that does not say what it holds.
    return {key: value for key, value in schema.items() if value not in (None, "")}
