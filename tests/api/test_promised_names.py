"""Programs depend on each line of promised.txt. Lines may be added, but none changed or removed."""

import dataclasses
import inspect
import re
import subprocess
import sys
from pathlib import Path

from voicelab_gui import api
from voicelab_gui.agents.python import AgentCall

# The members that a connector or metric inherits from the engine's base classes are not promised,
# apart from those in CLASS_ATTRIBUTES.
INTERNAL = {"evidence_needed", "score_call", "party", "provides_text", "model_config"}
CLASS_ATTRIBUTES = {
    "AudioConnector": ["SAMPLE_RATE", "SHOWS_TOOL_CALLS"],
    "Metric": ["NEEDS_WORDS"],
    "TextConnector": ["SHOWS_TOOL_CALLS"],
}


def signature(function):
    prefix = "async " if inspect.iscoroutinefunction(function) else ""
    text = prefix + str(inspect.signature(function))
    return re.sub(r"\b(?:\w+\.)+(?=[A-Za-z])", "", text)


def with_bars(line):
    """Python 3.14 prints every optional type with a bar, and earlier ones only some."""
    return re.sub(r"Optional\[(\w+\[[^]]*\])\]", r"\1 | None", line)


def surface(name, thing):
    if not inspect.isclass(thing):
        yield f"{name}: {signature(thing)}"
        return
    yield f"{name}({', '.join(b.__name__ for b in thing.__mro__[1:] if b.__name__ in api.__all__)})"
    for attribute in CLASS_ATTRIBUTES.get(name, []):
        # A subclass can set an attribute without an annotation only if it is a ClassVar.
        assert attribute in thing.__class_vars__
        yield f"{name}.{attribute}: class attribute, default {getattr(thing, attribute)!r}"
    if dataclasses.is_dataclass(thing):
        fields = [field.name for field in dataclasses.fields(thing) if field.name[0] != "_"]
        yield f"{name} fields: {', '.join(fields)}"
    for member, value in vars(thing).items():
        if member[0] != "_" and member not in INTERNAL:
            if inspect.isfunction(value):
                yield f"{name}.{member}: {signature(value)}"
            elif isinstance(value, property):
                yield f"{name}.{member}: property"


def public_surface():
    things = {name: getattr(api, name) for name in api.__all__} | {"call": AgentCall}
    return [line for name, thing in things.items() for line in surface(name, thing)]


def test_the_public_names_and_signatures_are_those_promised():
    promised = Path(__file__).with_name("promised.txt").read_text("utf-8").splitlines()
    assert list(map(with_bars, public_surface())) == list(map(with_bars, promised))


def test_importing_the_package_loads_nothing_else_and_the_api_nothing_heavy():
    code = """
import os, sys
before = set(sys.modules)
import voicelab_gui
assert set(sys.modules) - before == {"voicelab_gui"}
assert voicelab_gui.__version__ and os.environ["ORT_DISABLE_TELEMETRY"] == "1"
import voicelab_gui.api
heavy = {"PySide6", "litellm", "scipy", "onnxruntime", "aiohttp", "distributed"} & set(sys.modules)
assert not heavy, heavy
"""
    done = subprocess.run([sys.executable, "-c", code], capture_output=True, text=True, check=False)
    assert done.returncode == 0, done.stderr
