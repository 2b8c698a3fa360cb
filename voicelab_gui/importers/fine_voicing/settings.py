"""Fine Voicing's `config.json` and the prompts that it names: the caller and the judge."""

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

_INSTRUCTIONS = "${instructions}"
_GOAL = "You are ringing an assistant, as the kind of person that it is there to serve."
_BRIEF = (
    "An assistant answers the phone with the instructions below. Invent one person who might "
    "ring it. In a short paragraph addressed to them, say who they are, what they want and the "
    f"details that they will be asked for.\n\n{_INSTRUCTIONS}"
)
_QUALITY = "How well the agent's replies follow its instructions and serve the caller."
_INFORMATION = "The agent collects all the information that its instructions ask for."
# Our judge has a reply format of its own, which these would contradict.
_DICTATES_FORMAT = re.compile(
    r"\b(format|output|respond|reply|answer|return)\b.*\b(json|schema|markdown)\b"
    r"|^\s*(```|[\[\]{}]|\"\w+\"\s*:)",
    re.IGNORECASE,
)


def is_settings_file(data: Any) -> bool:
    return not get_normalised_keys(data).isdisjoint(
        FineVoicingSettings.model_fields.keys() - {"test_suite"}
    )


class FineVoicingSetup:
    """The parts that every test case of one folder shares. With no `source`, the usual ones."""

    def __init__(self, source: ImportSource | None = None) -> None:
        self._source = source
        self.settings = (source and source.parse_as(FineVoicingSettings)) or FineVoicingSettings()
        generator = self.settings.conversation_generator
        evaluator = self.settings.conversation_evaluator
        self._brief = self._prompt("conversation_generator", "generation_prompt") or _BRIEF
        self._manner = self._prompt("conversation_generator", "next_message")
        self._quality = self._prompt("conversation_evaluator", "conversation")
        self._information = self._prompt("conversation_evaluator", "information_extraction")
        self.models = {
            "caller": {"model": _model(generator.next_message, generator.generation_prompt)},
            "judge": {"model": _model(evaluator.conversation, evaluator.information_extraction)},
        }
        self._warn_of_model("caller", "conversation_generator", "generation_prompt")
        self._warn_of_model("judge", "conversation_evaluator", "information_extraction")
        if source and evaluator.conversation_continuation:
            source.warn(
                ("conversation_evaluator", "conversation_continuation"),
                "The continuation prompt was left out.",
                "A call ends when its caller is done, or its turns are used up.",
            )

    def build_caller(self, instructions: str) -> dict[str, Any]:
        manner = self._manner.replace(_INSTRUCTIONS, "your brief, which follows.", 1)
        brief = self._brief if _INSTRUCTIONS in self._brief else f"{self._brief}\n\n{_INSTRUCTIONS}"
        return {
            "type": "simulated",
            "goal": f"{_GOAL}\n{manner}".strip(),
            "may_invent": True,
            "brief_from": brief.replace(_INSTRUCTIONS, instructions, 1),
        }

    def build_metrics(self, instructions: str) -> list[dict[str, Any]]:
        return [
            {
                "name": "conversation quality",
                "type": "judge",
                "criterion": _criterion(self._quality, instructions) or _QUALITY,
                "scale": {"min": 1, "max": 5, "threshold": PASS_THRESHOLD},
                "each_reply": True,
            },
            {
                "name": "information collected",
                "type": "judge",
                "criterion": _criterion(self._information, instructions) or _INFORMATION,
                "advisory": True,
            },
        ]

    def _block(self, *place: str) -> FineVoicingModelBlock | None:
        block: FineVoicingModelBlock | None = getattr(getattr(self.settings, place[0]), place[1])
        return block

    def _prompt(self, *place: str) -> str:
        source, block = self._source, self._block(*place)
        if not source or not block or not block.system_prompt_path:
            return ""
        if (
            path := resolve_inside(source.path.parent, block.system_prompt_path)
        ) and path.is_file():
            return source.read_related_text(path)
        at: KeyPath = (*place, "system_prompt_path")
        source.warn(
            at,
            f'There is no "{block.system_prompt_path}" in this file\'s folder, '
            "so Voice Lab's own wording is used.",
            "Put the prompt there, and import again.",
        )
        return ""

    def _warn_of_model(self, role: str, *place: str) -> None:
        block, used = self._block(*place), self.models[role]["model"]
        if self._source and block and block.model and _model(block) != used:
            message = f"The {role} has one model here, so {used} does this too."
            self._source.warn((*place, "model"), message, f"Change it under models.{role}.")


def find_settings_file(case: ImportSource) -> ImportSource | None:
    """Other programs have a config.json too, so it has to look like Fine Voicing's."""
    folder = case.path.resolve().parent
    for path in (*list_data_files(folder, "config*"), *list_data_files(folder.parent, "config*")):
        try:
            is_ours = is_settings_file(case.draft.read(path).data)
        except FileError:
            is_ours = looks_importable(path)
        if is_ours:
            return case.open_related(path)
    return None


def _model(*blocks: FineVoicingModelBlock | None) -> str:
    for block in blocks:
        if block and (model := block.model.strip()):
            is_whole = block.provider in ("openai", "") or model.startswith(f"{block.provider}/")
            return model if is_whole else f"{block.provider}/{model}"
    return DEFAULT_MODEL


def _criterion(prompt: str, instructions: str) -> str:
    lines = prompt.splitlines()
    kept = (line for line in lines if _INSTRUCTIONS in line or not _DICTATES_FORMAT.search(line))
    return "\n".join(kept).replace(_INSTRUCTIONS, instructions, 1).strip()
