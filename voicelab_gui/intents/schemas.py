"""JSON Schemas for test sets and classifiers. `make schemas` writes them to `schemas/`."""

import sys
from pathlib import Path
from typing import Any

from pydantic.json_schema import models_json_schema

from voicelab_gui.intents.classifiers.loading import CLASSIFIER_TYPES
from voicelab_gui.intents.sets import IntentSet
from voicelab_gui.util.files import format_json, write_atomically


def build_intent_schemas() -> dict[str, dict[str, Any]]:
    """Return the JSON Schemas for test sets and classifier files, keyed by file name stem."""
    dialect = {"$schema": "https://json-schema.org/draft/2020-12/schema"}
    references, definitions = models_json_schema(
        [(model, "validation") for model in CLASSIFIER_TYPES.values()]
    )
    classifier = {
        "title": "Voice Lab classifier",
        "required": ["type"],
        "oneOf": [*references.values()],
    }
    return {
        "intents": dialect | IntentSet.model_json_schema(),
        "classifier": dialect | definitions | classifier,
    }


if __name__ == "__main__":
    for name, schema in build_intent_schemas().items():
        write_atomically(Path(sys.argv[1]) / f"{name}.schema.json", format_json(schema))
