"""The base classes of every type of agent, caller and metric.

The concrete types are in the `agents`, `callers` and `evaluation` packages, and in plug-ins.
"""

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

_THRESHOLD_FIELDS = (
    "threshold",
    "max_ms",
    "max_percent",
    "max_times",
    "max_turns",
    "max_usd",
    "max_wpm",
)
END_OF_TURN_S = 0.5
"""The seconds of silence that end a turn when Voice Lab synthesises the party's speech.

It can be short, because Voice Lab knows that no more speech is coming.
"""


class InstallExtra(NamedTuple):
    """An optional group of dependencies (a pip "extra") that an agent type needs."""

    name: str
    module: str
    """A module that can be imported only if the extra is installed."""
    package: str
    """The name of the package that provides `module`."""


class Agent(Document):
    """The settings of an agent under test, and the base class of every agent type.

    A subclass declares a `type` and its own settings as pydantic fields, and implements `party()`
    (see `call.party.PartyFactory`). It is listed under the entry point group `voicelab.agents`.
    Plug-ins should subclass `api.TextConnector` or `api.AudioConnector` instead.

    Args:
        name: The agent's name in lists and results.
        type: The name that selects the subclass in a project file.
        tools: The tools that the agent is offered in every scenario.
        voice: The text-to-speech voice to use in place of the suite's agent voice.

    Example:
        class EchoAgent(Agent, title="Echo"):
            '''Repeats whatever the caller says.'''

            IS_TEXT_BASED = True
            type: Literal["echo"]

            def party(self, context: PartyContext) -> Party:
                return EchoParty(context)
    """

    KIND = "agent"
    NEEDS_SOUND: ClassVar[bool] = False
    """Whether the agent takes only voice calls."""
    IS_TEXT_BASED: ClassVar[bool] = False
    """Whether the agent works with text, so that Voice Lab transcribes and speaks for it."""
    SHOWS_TOOL_CALLS: ClassVar[bool] = False
    """Whether all of the agent's tool calls are recorded. If not, tool metrics are errors."""
    USES_MOCKS: ClassVar[bool] = True
    """Whether Voice Lab answers the agent's tool calls from mocks, and so has the tools' state."""

    kind: Literal["agent"] = Field("agent", json_schema_extra=HIDDEN)
    type: str
    tools: list[ToolOrFile] = Field(
        [],
        title="Tools",
        description="The agent may call these tools in every scenario. If a scenario has a tool "
        "of the same name, the scenario's tool is used.",
        json_schema_extra={"x-order": 1},
    )
    voice: str | None = Field(
        None,
        title="Voice",
        description="In voice calls, the agent speaks with this voice instead of the suite's "
        "agent voice.",
        json_schema_extra=ADVANCED,
    )

    @property
    def has_prompt(self) -> bool:
        """Whether this type of agent has a `prompt` field."""
        return "prompt" in type(self).model_fields

    def required_key_variables(self) -> list[str]:
        """Return the names of the environment variables that hold the agent's API keys.

        The key of the agent's language model is not included.
        """
        return []

    def provides_text(self) -> bool:
        """Return whether the agent's words are available as text, without speech-to-text."""
        return True

    def required_extras(self) -> list[InstallExtra]:
        """Return the optional dependencies that must be installed to call this agent."""
        return []

    def observable_tools(self, offered: list[str]) -> list[str] | None:
        """Return the names of the tools for which Voice Lab can see the agent's tool calls.

        Args:
            offered: The names of the tools that the agent is offered in a scenario.

        Returns:
            The observable tools' names, or None if calls to every tool can be observed.
        """
        return None if self.SHOWS_TOOL_CALLS else []

    def tool_visibility_advice(self) -> str:
        """Return advice on making this agent's tool calls visible to Voice Lab.

        The advice is shown when a metric needs a tool that `observable_tools` leaves out.
        """
        return REPORT_TOOL_CALLS_HINT

    def can_join_room(self) -> bool:
        """Return whether the agent can join a call room that Voice Lab creates on Daily.

        Daily is a service that hosts WebRTC calls.
        """
        return False

    def explain_cannot_join_room(self) -> tuple[str, str]:
        """Return an error message and a fix for an agent that cannot join a shared WebRTC room."""
        fix = (
            'Use an agent of type "daily", or an agent of type "pipecat-cloud" that has '
            "{{room_url}} and {{token}} in its request body."
        )
        return f'The agent "{self.name}" cannot join a room that Voice Lab creates.', fix

    def end_of_turn_silence_s(self) -> float:
        """Return how many seconds of silence mean that the agent has finished its turn."""
        return END_OF_TURN_S

    def longest_pause_s(self) -> float | None:
        """Return the longest pause, in seconds, to expect in the middle of the agent's reply.

        Returns None if the end of a reply is always known, as it is for an agent that replies in
        text.
        """
        return None

    def describe_ci_requirements(self) -> str:
        """Return a note on any extra set-up needed to test this agent in CI, or "" if none."""
        return ""

    def instructions(self) -> str:
        """Return the agent's prompt, which is shown to the judge, or "" if it is unknown."""
        return ""

    def language_model(self) -> LanguageModel | None:
        """Return the language model that Voice Lab runs this agent on, if there is one."""
        return None


class Caller(Config):
    """The settings of the party that calls the agent, and the base class of every caller type.

    A subclass declares a `type` and its own settings as pydantic fields, and implements `party()`
    (see `call.party.PartyFactory`). It is listed under the entry point group `voicelab.callers`.

    Args:
        type: The name that selects the subclass in a project file.

    Example:
        class OneLineCaller(Caller, title="One line"):
            '''Says one line, and hangs up after the agent replies.'''

            type: Literal["one_line"]
            text: str = Field(title="Line", description="The caller says this text.")

            def planned_turn_count(self) -> int:
                return 1

            def party(self, context: PartyContext) -> Party:
                return OneLineParty(context, self.text)
    """

    TAKES_PERSONA: ClassVar[bool] = False
    """Whether the caller has a `persona` field, which a suite's matrix can replace."""

    type: str

    def get_goal(self) -> str:
        """Return the caller's goal, which is shown to the judge, or "" if it is unknown."""
        return ""

    def get_persona(self) -> Persona | None:
        """Return the persona that the caller plays, if there is one."""
        return None

    def get_agent(self) -> Agent | None:
        """Return the agent that plays the caller, if the call is between two agents."""
        return None

    def shares_room(self) -> bool:
        """Return whether the caller and the agent talk directly in the same WebRTC room."""
        return False

    def get_takeover_notes(self) -> str:
        """Return the guidance to show a person who replaces this automated caller mid-call."""
        return self.get_goal()

    def needs_tts(self) -> bool:
        """Return whether this caller needs text-to-speech in a voice call."""
        return True

    def planned_turn_count(self) -> int | None:
        """Return how many turns the caller will take, or None if that is not known in advance."""
        return None

    def default_max_turns(self) -> int | None:
        """Return the turn limit to use when the scenario sets no limit.

        A caller that always ends the call by itself returns None, which means no limit.
        """
        return 30

    def language_model(self, models: Models, agent: Agent) -> LanguageModel | None:
        """Return the language model that plays this caller, if there is one.

        Args:
            models: The suite's model for each role.
            agent: The agent that is being called.
        """
        return None


class Metric(Document, json_schema_extra={"x-panel": "try-metric"}):
    """The settings of one thing that is checked on a call, and the base of every metric type.

    A built-in metric subclasses `evaluation.evaluator.Evaluator`, which adds scoring to this class,
    and is listed under the entry point group `voicelab.metrics`. Plug-ins should subclass
    `api.Metric` instead. The class attributes describe the metric to the rest of Voice Lab.

    Args:
        name: The metric's name in lists and results.
        type: The name that selects the subclass in a project file.
        advisory: Whether the score is only shown, and does not affect the call's outcome.

    Example:
        class AgentSpeaks(Evaluator, title="Agent speaks"):
            '''Passes if the agent takes at least one turn.'''

            type: Literal["agent_speaks"]

            def evidence_needed(self) -> list[EvidenceRequirement]:
                return ["whole_call"]

            async def score_call(self, record: CallRecord, context: EvaluatorContext) -> Score:
                if record.turns_by("agent"):
                    return Score(status="pass", reason="The agent spoke.")
                return Score(status="fail", reason="The agent never spoke.")
    """

    KIND = "metric"
    NEEDS_WORDS: ClassVar[bool] = False
    """Whether the metric reads what was said, so that a voice call needs a transcript."""
    IS_TIMING: ClassVar[bool] = False
    """Whether the metric measures time, which is unreliable when this machine falls behind."""
    RUNS_CODE: ClassVar[bool] = False
    """Whether the metric runs the user's Python code."""
    CHECKS_STATE: ClassVar[bool] = False
    """Whether the metric compares the tools' final state with its `expected` state."""
    CHECKS_AGENT_VOICE: ClassVar[bool] = False
    """Whether the metric is about how the agent sounds, and not about what it says or does."""
    CHECKS_CALLER: ClassVar[bool] = False
    """Whether the metric judges the simulated caller, and not the agent."""
    VALUE_IS_SHARE: ClassVar[bool] = False
    """Whether a score's value runs from 0 (worst) to 1 (best), and so can be averaged."""

    kind: Literal["metric"] = Field("metric", json_schema_extra=HIDDEN)
    type: str
    advisory: bool = Field(
        False,
        title="Advisory",
        description="An advisory metric's score is shown, but it does not affect whether the "
        "call passes.",
        json_schema_extra=ADVANCED,
    )

    def language_model(self, models: Models) -> LanguageModel | None:
        """Return the language model that scores this metric, if there is one."""
        return None

    def is_advisory(self, models: Models) -> bool:
        """Return whether the score is only shown, and cannot affect the call's outcome."""
        return self.advisory

    def estimate_request_count(self, replies: int) -> int:
        """Estimate how many language model requests it takes to score one call.

        Args:
            replies: The number of times that the agent replies in the call.
        """
        return 1

    def required_tool_names(self) -> list[str]:
        """Return the names of the tools whose use by the agent this metric needs to see."""
        return []

    def expects_hang_up(self) -> bool:
        """Return whether this metric checks that the agent hangs up.

        If so, it is acceptable for the agent to hang up instead of replying to a scripted caller's
        last line.
        """
        return False

    def with_threshold(self, value: float) -> Self:
        """Return a copy of this metric that has a different threshold.

        Args:
            value: The new threshold, in the unit of the metric's threshold field.

        Raises:
            ValueError: The metric has no threshold, or `value` is not allowed. The text is a
                lower-case clause that is inserted into a longer message.
        """
        fields = type(self).model_fields
        key = next((key for key in _THRESHOLD_FIELDS if key in fields), None)
        if key is None:
            raise ValueError("it has no threshold")
        try:
            adapter = TypeAdapter[Any](fields[key].rebuild_annotation())
            return self.model_copy(update={key: adapter.validate_python(value)})
        except ValidationError as error:
            raise ValueError(error.errors()[0]["msg"].lower()) from None

    def find_tool_problems(self, tools: list[Tool]) -> Iterator[FieldProblem]:
        """Yield the problems in this metric's references to tools, such as an unknown tool name.

        Args:
            tools: The tools that the agent will be offered.
        """
        return iter(())


def find_metric_class(settings: Mapping[str, Any]) -> type[Metric]:
    """Return the class of a metric, given the metric's settings from a stored run.

    The class attributes, such as `CHECKS_STATE`, say what the metric checks. If the metric's type
    is not installed, the base class `Metric` is returned.
    """
    name = settings.get("type")
    is_known = isinstance(name, str) and name in list_kind_names("metric")
    return load_kind_class("metric", str(name)) if is_known else Metric


AnyAgent = Annotated[Agent, RegisteredType("agent")]
AnyCaller = Annotated[Caller, RegisteredType("caller")]
AnyMetric = Annotated[Metric, RegisteredType("metric")]
AgentOrFile = Annotated[AnyAgent, OrFile("agent")]
MetricOrFile = Annotated[AnyMetric, OrFile("metric")]
