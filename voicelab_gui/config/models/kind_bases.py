"""The bases of every kind of agent, caller and metric. The kinds themselves live higher up."""

from collections.abc import Iterator, Mapping
from typing import Annotated, Any, ClassVar, Literal, NamedTuple, Self

from pydantic import Field, TypeAdapter, ValidationError

from voicelab_gui.config.models.base import ADVANCED, HIDDEN, Config, Document, FieldProblem
from voicelab_gui.config.models.persona import Persona
from voicelab_gui.config.models.providers import LanguageModel, Models
from voicelab_gui.config.models.references import OrFile, RegisteredType
from voicelab_gui.config.models.tool import Tool, ToolOrFile
from voicelab_gui.config.registry import list_kind_names, load_kind_class
from voicelab_gui.core.evidence import REPORT_TOOL_CALLS_HINT

_THRESHOLDS = ("threshold", "max_ms", "max_percent", "max_times", "max_turns", "max_usd", "max_wpm")
END_OF_TURN_S = 0.5
"""The quiet that ends a turn, when we speak for a party and so know that no more is coming."""


class InstallExtra(NamedTuple):
    """An install extra, the module that shows it is there, and the package that brings that."""

    name: str
    module: str
    package: str


class Agent(Document):
    """The agent under test."""

    KIND = "agent"
    NEEDS_SOUND: ClassVar[bool] = False
    IS_TEXT_BASED: ClassVar[bool] = False
    """Whether it thinks in words, so that Voice Lab hears and speaks for it."""
    SHOWS_TOOL_CALLS: ClassVar[bool] = False
    """Whether every tool call of the agent's is recorded. Tool checks are errors without it."""
    USES_MOCKS: ClassVar[bool] = True
    """Whether Voice Lab answers its tool calls, and so holds the state behind them."""

    kind: Literal["agent"] = Field("agent", json_schema_extra=HIDDEN)
    type: str
    tools: list[ToolOrFile] = Field(
        [],
        title="Tools",
        description="Offered in every scenario. A scenario's tool of the same name replaces one.",
        json_schema_extra={"x-order": 1},
    )
    voice: str | None = Field(
        None,
        title="Voice",
        description="Replaces the suite's agent voice in spoken calls.",
        json_schema_extra=ADVANCED,
    )

    @property
    def has_prompt(self) -> bool:
        return "prompt" in type(self).model_fields

    def required_key_variables(self) -> list[str]:
        """The keys that the agent itself needs, apart from its language model's."""
        return []

    def provides_text(self) -> bool:
        """Whether its words are known without speech-to-text."""
        return True

    def required_extras(self) -> list[InstallExtra]:
        return []

    def observable_tools(self, offered: list[str]) -> list[str] | None:
        """The only tools whose calls can be observed, given those offered. None means any."""
        return None if self.SHOWS_TOOL_CALLS else []

    def tool_visibility_advice(self) -> str:
        """Advice for where a check needs tool calls that `tools_seen` leaves out."""
        return REPORT_TOOL_CALLS_HINT

    def can_join_room(self) -> bool:
        """Whether it comes to a Daily room that Voice Lab makes."""
        return False

    def explain_cannot_join_room(self) -> tuple[str, str]:
        fix = 'Use type "daily", or "pipecat-cloud" with {{room_url}} and {{token}} in its body.'
        return f'"{self.name}" cannot be sent to a room of ours.', fix

    def end_of_turn_silence_s(self) -> float:
        return END_OF_TURN_S

    def describe_ci_requirements(self) -> str:
        """What an export cannot carry, if anything."""
        return ""

    def instructions(self) -> str:
        """What the agent was told to do, where that is known. A judge sees it."""
        return ""

    def language_model(self) -> LanguageModel | None:
        return None


class Caller(Config):
    """The side of the call that Voice Lab plays."""

    TAKES_PERSONA: ClassVar[bool] = False

    type: str

    def get_goal(self) -> str:
        """What the caller wants, where that is known. A judge sees it."""
        return ""

    def get_persona(self) -> Persona | None:
        return None

    def get_agent(self) -> Agent | None:
        return None

    def shares_room(self) -> bool:
        """Whether the two sides hear each other directly."""
        return False

    def get_takeover_notes(self) -> str:
        """What somebody who takes the caller's place needs in front of them."""
        return self.get_goal()

    def needs_tts(self) -> bool:
        """Whether a spoken call needs text-to-speech for this side."""
        return True

    def planned_turn_count(self) -> int | None:
        """How many turns the caller takes, where that is known beforehand."""
        return None

    def default_max_turns(self) -> int | None:
        """The guard for a scenario that sets none. A caller that always stops needs none."""
        return 30

    def language_model(self, models: Models, agent: Agent) -> LanguageModel | None:
        return None


class Metric(Document, json_schema_extra={"x-panel": "try-metric"}):
    """One check on a finished call."""

    KIND = "metric"
    NEEDS_WORDS: ClassVar[bool] = False
    """Whether the metric reads what was said, so that a spoken call needs a transcript."""
    IS_TIMING: ClassVar[bool] = False
    """Whether the metric measures time, which is unreliable when this machine falls behind."""
    RUNS_CODE: ClassVar[bool] = False
    """Whether the metric runs the user's Python code."""
    CHECKS_STATE: ClassVar[bool] = False
    """Whether the metric compares the tools' final state with its `expected` state."""
    CHECKS_AGENT_VOICE: ClassVar[bool] = False
    """Whether the metric is about how the agent sounds, and not about what it says or does."""
    CHECKS_CALLER: ClassVar[bool] = False
    """Whether the metric judges the simulated caller, so that it is no measure of the agent."""
    VALUE_IS_SHARE: ClassVar[bool] = False
    """Whether a score's value runs from 0 (worst) to 1 (best), and so can be averaged."""

    kind: Literal["metric"] = Field("metric", json_schema_extra=HIDDEN)
    type: str
    advisory: bool = Field(
        False,
        title="Advisory",
        description="Show the result, but let it neither pass nor fail the call.",
        json_schema_extra=ADVANCED,
    )

    def language_model(self, models: Models) -> LanguageModel | None:
        return None

    def is_advisory(self, models: Models) -> bool:
        return self.advisory

    def estimate_request_count(self, replies: int) -> int:
        """To its language model, for a call with this many replies."""
        return 1

    def required_tool_names(self) -> list[str]:
        return []

    def expects_hang_up(self) -> bool:
        """Whether it checks that the agent hangs up, which then needs no last words."""
        return False

    def with_threshold(self, value: float) -> Self:
        """Raises ValueError if it has none, or cannot take this one."""
        fields = type(self).model_fields
        if not (name := next((each for each in _THRESHOLDS if each in fields), None)):
            raise ValueError("it has no threshold")
        try:
            kind = TypeAdapter[Any](fields[name].rebuild_annotation())
            return self.model_copy(update={name: kind.validate_python(value)})
        except ValidationError as error:
            raise ValueError(error.errors()[0]["msg"].lower()) from None

    def find_tool_problems(self, tools: list[Tool]) -> Iterator[FieldProblem]:
        """Look for problems, given the tools that the agent will be offered."""
        return iter(())


def find_metric_class(settings: Mapping[str, Any]) -> type[Metric]:
    """Return the class of a metric that a run has stored, so that its traits can be read.

    A type that is not installed gives the base class, which has none of the traits.
    """
    name = settings.get("type")
    is_known = isinstance(name, str) and name in list_kind_names("metric")
    return load_kind_class("metric", str(name)) if is_known else Metric


AnyAgent = Annotated[Agent, RegisteredType("agent")]
AnyCaller = Annotated[Caller, RegisteredType("caller")]
AnyMetric = Annotated[Metric, RegisteredType("metric")]
AgentOrFile = Annotated[AnyAgent, OrFile("agent")]
MetricOrFile = Annotated[AnyMetric, OrFile("metric")]
