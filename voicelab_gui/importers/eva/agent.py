"""Imports an agent and its tools from EVA, a benchmark for voice agents.

The Python code of EVA's tools is never run.
"""

from dataclasses import dataclass
from typing import Any

from voicelab_gui.config.tools.parameter_schema import normalize_schema
from voicelab_gui.core.errors import FileError
from voicelab_gui.importers.common.base import ImportSource
from voicelab_gui.importers.common.files import find_data_file
from voicelab_gui.importers.common.models import get_field, get_normalised_keys
from voicelab_gui.importers.eva.expected_trace import NO_RESULT_MESSAGE
from voicelab_gui.importers.eva.models import EvaAgentFile, EvaAgentOverride, EvaParameter, EvaTool

_AGENT_KEYS = {"role", "instructions", "tools", "id"}


def is_agent_file(data: Any) -> bool:
    """Return whether a parsed file defines an agent for EVA, a voice agent benchmark."""
    keys = get_normalised_keys(data)
    is_run_settings = "run_id" in keys or "agent_config_path" in keys
    has_module = "tool_module_path" in keys and not keys.isdisjoint({"instructions", "tools"})
    has_agent_keys = "role" in keys and len(keys & _AGENT_KEYS) >= 3
    return not is_run_settings and (has_module or has_agent_keys)


@dataclass(frozen=True)
class EvaAgent:
    """An agent that was read from a file of EVA, a voice agent benchmark, ready to be imported."""

    source: ImportSource
    file: EvaAgentFile
    greeting: str = ""

    def get_enabled_tools(self, override: EvaAgentOverride | None = None) -> dict[str, EvaTool]:
        """Return the tools that the agent may use in one test case, by function name.

        `override` holds that test case's changes to the agent, which can limit its tools.
        """
        enabled = override.tools_enabled if override else None
        return {
            tool.function_name: tool
            for tool in self.file.tools
            if not enabled or tool.id in enabled or tool.name in enabled
        }

    def add_to_draft(self, name: str = "", override: EvaAgentOverride | None = None) -> str:
        """Add the agent and its tools to the files to be imported, and return the agent's path."""
        override = override or EvaAgentOverride()
        prompt_parts = (
            self.file.role,
            override.personality or self.file.personality,
            override.instructions or self.file.instructions,
        )
        return self.source.add_document(
            (),
            "agent",
            name or self.file.name,
            type="model",
            prompt="\n\n".join(part.strip() for part in prompt_parts if part.strip()),
            greeting=self.greeting,
            tools=[self._add_tool(tool) for tool in self.get_enabled_tools(override).values()],
        )

    def _add_tool(self, tool: EvaTool) -> str:
        parameters = [*tool.required_parameters, *tool.optional_parameters]
        schema = {
            "type": "object",
            "properties": {parameter.name: _build_schema(parameter) for parameter in parameters},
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
    """Parse an EVA agent file, and look up the agent's greeting in `language`.

    If the file is invalid, report the errors and return None.
    """
    if not (file := source.parse_as(EvaAgentFile)):
        return None
    if file.tools:
        source.warn(
            ("tool_module_path",),
            "EVA implements these tools in Python code, which Voice Lab does not import or run.",
            "Each tool returns an error unless the scenario has a mock result for it.",
        )
    return EvaAgent(source, file, _read_greeting(source, language))


def _read_greeting(source: ImportSource, language: str) -> str:
    greeting = None
    try:
        if path := find_data_file(source.path.parent, "initial_messages"):
            greeting = get_field(ImportSource(source.draft.read(path), source.draft).data, language)
    except FileError as error:
        source.warn((), f"The agent's greetings file cannot be read. {error}")
        return ""
    if isinstance(greeting, str):
        return greeting
    message = f'This folder has no initial_messages.yaml with a greeting for "{language}".'
    source.warn((), message, "The agent's model will write its own greeting.")
    return ""


def _build_schema(parameter: EvaParameter) -> dict[str, Any]:
    schema = parameter.model_dump(exclude={"name", "additional_properties"})
    schema["additionalProperties"] = parameter.additional_properties
    if str(parameter.type).lower() in ("list", "array") and not parameter.items:
        schema["items"] = {}  # Providers reject an array schema that has no "items".
    return {key: value for key, value in schema.items() if value not in (None, "")}
