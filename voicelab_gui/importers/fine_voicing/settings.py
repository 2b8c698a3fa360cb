"""Builds a caller and metrics from the settings of Fine Voicing, another testing tool.

The settings are its `config.json` and the prompt files that are named there.
"""

import re
from typing import Any

from voicelab_gui.core.errors import FileError
from voicelab_gui.core.problems import KeyPath
from voicelab_gui.importers.common.base import ImportSource
from voicelab_gui.importers.common.files import list_data_files, looks_importable, resolve_inside
from voicelab_gui.importers.common.models import get_normalised_keys
from voicelab_gui.importers.fine_voicing.models import FineVoicingModelBlock, FineVoicingSettings

DEFAULT_MODEL = "gpt-4o-mini"
PASS_THRESHOLD = 4

_INSTRUCTIONS_PLACEHOLDER = "${instructions}"
_CALLER_GOAL = "You are ringing an assistant, as the kind of person that it is there to serve."
_DEFAULT_GENERATION_PROMPT = (
    "An assistant answers the phone with the instructions below. Invent one person who might "
    "ring it. In a short paragraph addressed to them, say who they are, what they want and the "
    f"details that they will be asked for.\n\n{_INSTRUCTIONS_PLACEHOLDER}"
)
_DEFAULT_QUALITY_CRITERION = (
    "How well the agent's replies follow its instructions and serve the caller."
)
_DEFAULT_INFORMATION_CRITERION = (
    "The agent collects all the information that its instructions ask for."
)
# Prompt lines that dictate an output format would contradict the format of Voice Lab's judge.
_FORMAT_INSTRUCTION = re.compile(
    r"\b(format|output|respond|reply|answer|return)\b.*\b(json|schema|markdown)\b"
    r"|^\s*(```|[\[\]{}]|\"\w+\"\s*:)",
    re.IGNORECASE,
)
_GENERATION_PLACE = ("conversation_generator", "generation_prompt")
_NEXT_MESSAGE_PLACE = ("conversation_generator", "next_message")
_QUALITY_PLACE = ("conversation_evaluator", "conversation")
_INFORMATION_PLACE = ("conversation_evaluator", "information_extraction")


def is_settings_file(data: Any) -> bool:
    """Return whether a parsed file is the `config.json` of Fine Voicing, another testing tool."""
    return not get_normalised_keys(data).isdisjoint(
        FineVoicingSettings.model_fields.keys() - {"test_suite"}
    )


class FineVoicingSetup:
    """The AI models and prompts shared by a project of Fine Voicing, another testing tool.

    `source` is the project's `config.json`. Without it, default models and prompts are used.
    """

    def __init__(self, source: ImportSource | None = None) -> None:
        self._source = source
        self.settings = (source and source.parse_as(FineVoicingSettings)) or FineVoicingSettings()
        generator = self.settings.conversation_generator
        evaluator = self.settings.conversation_evaluator
        self._generation_prompt = (
            self._read_prompt(generator.generation_prompt, _GENERATION_PLACE)
            or _DEFAULT_GENERATION_PROMPT
        )
        self._next_message_prompt = self._read_prompt(generator.next_message, _NEXT_MESSAGE_PLACE)
        self._quality_prompt = self._read_prompt(evaluator.conversation, _QUALITY_PLACE)
        self._information_prompt = self._read_prompt(
            evaluator.information_extraction, _INFORMATION_PLACE
        )
        caller_model = _choose_model(generator.next_message, generator.generation_prompt)
        judge_model = _choose_model(evaluator.conversation, evaluator.information_extraction)
        self.models = {"caller": {"model": caller_model}, "judge": {"model": judge_model}}
        self._warn_if_model_unused("caller", generator.generation_prompt, _GENERATION_PLACE)
        self._warn_if_model_unused("judge", evaluator.information_extraction, _INFORMATION_PLACE)
        if source and evaluator.conversation_continuation:
            source.warn(
                ("conversation_evaluator", "conversation_continuation"),
                "The continuation prompt, which decides when Fine Voicing ends a call, was not "
                "imported.",
                "In Voice Lab, a call ends when the caller is done or the turn limit is reached.",
            )

    def build_caller(self, instructions: str) -> dict[str, Any]:
        """Return the simulated caller for a test case whose agent has these instructions."""
        manner = self._next_message_prompt.replace(
            _INSTRUCTIONS_PLACEHOLDER, "your brief, which follows.", 1
        )
        generation_prompt = self._generation_prompt
        if _INSTRUCTIONS_PLACEHOLDER not in generation_prompt:
            generation_prompt += f"\n\n{_INSTRUCTIONS_PLACEHOLDER}"
        return {
            "type": "simulated",
            "goal": f"{_CALLER_GOAL}\n{manner}".strip(),
            "may_invent": True,
            "brief_from": generation_prompt.replace(_INSTRUCTIONS_PLACEHOLDER, instructions, 1),
        }

    def build_metrics(self, instructions: str) -> list[dict[str, Any]]:
        """Return judge metrics for the quality of the replies and for the information collected.

        `instructions` is the prompt of the agent under test.
        """
        quality_criterion = _build_criterion(self._quality_prompt, instructions)
        information_criterion = _build_criterion(self._information_prompt, instructions)
        return [
            {
                "name": "conversation quality",
                "type": "judge",
                "criterion": quality_criterion or _DEFAULT_QUALITY_CRITERION,
                "scale": {"min": 1, "max": 5, "threshold": PASS_THRESHOLD},
                "each_reply": True,
            },
            {
                "name": "information collected",
                "type": "judge",
                "criterion": information_criterion or _DEFAULT_INFORMATION_CRITERION,
                "advisory": True,
            },
        ]

    def _read_prompt(self, block: FineVoicingModelBlock | None, place: KeyPath) -> str:
        """Return the text of a prompt file, or "" if there is no file.

        `block` is the section of the imported `config.json` that names the file.
        """
        if not self._source or not block or not block.system_prompt_path:
            return ""
        path = resolve_inside(self._source.path.parent, block.system_prompt_path)
        if path and path.is_file():
            return self._source.read_related_text(path)
        self._source.warn(
            (*place, "system_prompt_path"),
            f'There is no "{block.system_prompt_path}" in this file\'s folder, '
            "so Voice Lab's default prompt is used.",
            "Add the prompt file, and import again.",
        )
        return ""

    def _warn_if_model_unused(
        self, role: str, block: FineVoicingModelBlock | None, place: KeyPath
    ) -> None:
        chosen_model = self.models[role]["model"]
        if self._source and block and block.model and _choose_model(block) != chosen_model:
            self._source.warn(
                (*place, "model"),
                f"This model is not used. Voice Lab uses one model for all of the {role}'s tasks, "
                f"and that model is {chosen_model}.",
                f"You can change it under models.{role} in the imported suite.",
            )


def find_settings_file(case: ImportSource) -> ImportSource | None:
    """Return the Fine Voicing `config.json` in a test case's folder or in the parent folder.

    Files are checked by content, because other programs also have a `config.json`.
    """
    folder = case.path.resolve().parent
    for path in (*list_data_files(folder, "config*"), *list_data_files(folder.parent, "config*")):
        try:
            is_match = is_settings_file(case.draft.read(path).data)
        except FileError:
            is_match = looks_importable(path)
        if is_match:
            return case.open_related(path)
    return None


def _choose_model(*blocks: FineVoicingModelBlock | None) -> str:
    """Return the first language model that the given sections of `config.json` name.

    The name is in LiteLLM's form, such as "provider/model". If no section names a model, the
    default model is returned.
    """
    for block in blocks:
        if block and (model := block.model.strip()):
            is_complete = block.provider in ("openai", "") or model.startswith(f"{block.provider}/")
            return model if is_complete else f"{block.provider}/{model}"
    return DEFAULT_MODEL


def _build_criterion(prompt: str, instructions: str) -> str:
    """Convert Fine Voicing's judge prompt into the question that Voice Lab's judge is asked.

    The agent's `instructions` are filled in, and lines that dictate an output format are removed.
    """
    lines = (
        line
        for line in prompt.splitlines()
        if _INSTRUCTIONS_PLACEHOLDER in line or not _FORMAT_INSTRUCTION.search(line)
    )
    return "\n".join(lines).replace(_INSTRUCTIONS_PLACEHOLDER, instructions, 1).strip()
