"""Estimates the cost of a suite before it is run, from list prices and stated assumptions."""

import json
from collections import Counter
from collections.abc import Iterator
from dataclasses import dataclass
from functools import cache

from voicelab_gui.config.loading.prompts import load_built_in_prompts
from voicelab_gui.config.models.kind_bases import Agent
from voicelab_gui.config.models.providers import ModelEndpoint
from voicelab_gui.config.models.remote_agent import PlatformAgent
from voicelab_gui.config.models.scenario import Scenario
from voicelab_gui.config.models.suite import Suite
from voicelab_gui.providers.model_info import get_model_info

CHARACTERS_PER_TOKEN = 4
TOKENS_PER_TURN = 40
SECONDS_PER_TURN = 8
DEFAULT_EXCHANGES = 6
JUDGE_REPLY_TOKENS = 80
ESTIMATE_METHOD = (
    "The estimate uses list prices and the length of each prompt. It assumes "
    f"{TOKENS_PER_TURN} tokens per turn, and that a simulated caller takes {DEFAULT_EXCHANGES} "
    "turns. It does not include what your own agent's code or server spends."
)

_ModelUsage = tuple[ModelEndpoint, dict[str, float]]
"""A model and the amounts that it is billed for, keyed by the names of litellm's price fields."""


@dataclass(frozen=True)
class CostEstimate:
    """The number of calls in a suite, and their estimated cost."""

    calls: int
    cost_usd: float
    """The total cost of the models that have a list price."""
    unpriced: tuple[str, ...]
    """The models and agent platforms that have no known price."""

    @property
    def cost_text(self) -> str:
        amount = f"about ${self.cost_usd:,.2f}" if self.cost_usd >= 0.005 else "under $0.01"
        if not self.unpriced:
            return amount if self.cost_usd else "no model cost"
        unknown = f"no price is known for {', '.join(self.unpriced)}"
        return f"{amount}, but {unknown}" if self.cost_usd else unknown


def estimate_cost(suite: Suite) -> CostEstimate:
    """Return the estimated cost of running a suite.

    The cost of one call is estimated for each scenario. It is multiplied by the number of calls
    that the scenario's data rows, personas, line conditions and repeats produce.
    """
    variants = {
        agent.name: [variant.value for variant in suite.matrix.expand_agent(agent)]
        for agent in suite.agents
    }
    amounts: Counter[tuple[str, str]] = Counter()
    for scenario in suite.selected_scenarios:
        calls = suite.matrix.case_count(scenario) * suite.repeats * len(suite.line_conditions)
        for agent in (
            variant for base in suite.agents_for(scenario) for variant in variants[base.name]
        ):
            for model, usage in _estimate_call_usage(suite, scenario, agent):
                if model.is_embedded:
                    continue
                for price, amount in usage.items():
                    amounts[model.model, price] += round(amount * calls)
    prices = {(model, price): get_model_info(model).get(price) for model, price in amounts}
    cost = sum(amount * (prices[key] or 0) for key, amount in amounts.items())
    priced = {model for (model, _), price in prices.items() if price is not None}
    unpriced = {model for model, _ in amounts} - priced
    unpriced |= {agent.type for agent in suite.all_agents if isinstance(agent, PlatformAgent)}
    return CostEstimate(suite.call_count, cost, tuple(sorted(unpriced)))


def _estimate_call_usage(suite: Suite, scenario: Scenario, agent: Agent) -> Iterator[_ModelUsage]:
    """Yield how much one call is expected to use each AI model, for example in tokens."""
    caller, models = scenario.caller, suite.models
    exchanges = caller.planned_turn_count() or DEFAULT_EXCHANGES
    exchanges = min(exchanges, (scenario.max_turns or 2 * exchanges) // 2)
    tools = {tool.name: tool for tool in (*agent.tools, *scenario.tools)}.values()
    prompt = len(agent.instructions()) / CHARACTERS_PER_TOKEN
    if model := agent.language_model():
        tool_tokens = _count_tokens(
            [[tool.name, tool.description, tool.parameters] for tool in tools]
        )
        greetings = 1 if scenario.first_speaker == "agent" else 0
        tool_calls = 1 if tools else 0
        requests = exchanges + greetings + tool_calls
        yield (
            model,
            _estimate_conversation(
                prompt + tool_tokens + _count_tokens(scenario.agent_context), requests
            ),
        )
    if model := caller.language_model(models, agent):
        instructions = _count_tokens(caller.model_dump(exclude_unset=True))
        caller_prompt = _count_template_tokens("caller") + instructions
        yield model, _estimate_conversation(caller_prompt, exchanges)
    transcript = 2 * exchanges * TOKENS_PER_TURN
    for metric in (*scenario.metrics, *suite.metrics):
        if model := metric.language_model(models):
            requests = metric.estimate_request_count(exchanges)
            judge_prompt = _count_template_tokens("judge") + prompt + transcript
            yield model, _token_usage(requests * judge_prompt, requests * JUDGE_REPLY_TOKENS)
    if suite.mode == "voice":
        spoken = transcript / 2 if agent.NEEDS_SOUND else transcript
        yield models.tts, {"input_cost_per_character": spoken * CHARACTERS_PER_TOKEN}
        if models.stt:
            yield models.stt, {"input_cost_per_second": 2 * exchanges * SECONDS_PER_TURN}


def _estimate_conversation(prompt: float, requests: int) -> dict[str, float]:
    """Estimate the tokens of a chat in which every request resends the prompt and earlier turns.

    `prompt` is the length of the prompt in tokens.
    """
    history = TOKENS_PER_TURN * requests * requests
    return _token_usage(prompt * requests + history, TOKENS_PER_TURN * requests)


def _token_usage(tokens_in: float, tokens_out: float) -> dict[str, float]:
    return {"input_cost_per_token": tokens_in, "output_cost_per_token": tokens_out}


def _count_tokens(value: object) -> float:
    return len(json.dumps(value, default=str)) / CHARACTERS_PER_TOKEN


@cache
def _count_template_tokens(prompt: str) -> float:
    """Return the estimated tokens that a built-in prompt template sends to the model.

    About half of a template is template syntax and other text that is not sent.
    """
    return len(load_built_in_prompts()[prompt]) / CHARACTERS_PER_TOKEN / 2
