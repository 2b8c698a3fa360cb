"""What a suite might cost, before it is run, from stated assumptions and list prices."""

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
    f"From list prices, the length of each prompt, {TOKENS_PER_TURN} tokens a turn, and "
    f"{DEFAULT_EXCHANGES} exchanges for a simulated caller. What your own agent spends is left out."
)

_Use = tuple[ModelEndpoint, dict[str, float]]
"""A model, and how much it is asked for, by the name of each price in litellm's list."""


@dataclass(frozen=True)
class CostEstimate:
    calls: int
    cost_usd: float
    """Of the models that have a list price."""
    unpriced: tuple[str, ...]

    @property
    def cost_text(self) -> str:
        amount = f"about ${self.cost_usd:,.2f}" if self.cost_usd >= 0.005 else "under $0.01"
        if not self.unpriced:
            return amount if self.cost_usd else "no model cost"
        unknown = f"no price is known for {', '.join(self.unpriced)}"
        return f"{amount}, but {unknown}" if self.cost_usd else unknown


def estimate_cost(suite: Suite) -> CostEstimate:
    """Rows and personas multiply a scenario's cost, so they are not expanded."""
    variants = {
        agent.name: [each.value for each in suite.matrix.expand_agent(agent)]
        for agent in suite.agents
    }
    amounts: Counter[tuple[str, str]] = Counter()
    for scenario in suite.selected_scenarios:
        calls = suite.matrix.case_count(scenario) * suite.repeats * len(suite.line_conditions)
        for agent in (each for a in suite.agents_for(scenario) for each in variants[a.name]):
            for model, use in _uses(suite, scenario, agent):
                for price, amount in () if model.is_embedded else use.items():
                    amounts[model.model, price] += round(amount * calls)
    prices = {(model, price): get_model_info(model).get(price) for model, price in amounts}
    cost = sum(amount * (prices[key] or 0) for key, amount in amounts.items())
    priced = {model for (model, _), price in prices.items() if price is not None}
    unpriced = {model for model, _ in amounts} - priced
    unpriced |= {agent.type for agent in suite.all_agents if isinstance(agent, PlatformAgent)}
    return CostEstimate(suite.call_count, cost, tuple(sorted(unpriced)))


def _uses(suite: Suite, scenario: Scenario, agent: Agent) -> Iterator[_Use]:
    caller, models = scenario.caller, suite.models
    exchanges = caller.planned_turn_count() or DEFAULT_EXCHANGES
    exchanges = min(exchanges, (scenario.max_turns or 2 * exchanges) // 2)
    tools = {tool.name: tool for tool in (*agent.tools, *scenario.tools)}.values()
    prompt = len(agent.instructions()) / CHARACTERS_PER_TOKEN
    if model := agent.language_model():
        offered = _tokens([[tool.name, tool.description, tool.parameters] for tool in tools])
        requests = exchanges + (scenario.first_speaker == "agent") + bool(tools)
        yield model, _talking(prompt + offered + _tokens(scenario.agent_context), requests)
    if model := caller.language_model(models, agent):
        yield (
            model,
            _talking(_own("caller") + _tokens(caller.model_dump(exclude_unset=True)), exchanges),
        )
    transcript = 2 * exchanges * TOKENS_PER_TURN
    for metric in (*scenario.metrics, *suite.metrics):
        if model := metric.language_model(models):
            times, asked = (
                metric.estimate_request_count(exchanges),
                _own("judge") + prompt + transcript,
            )
            yield model, _chat(times * asked, times * JUDGE_REPLY_TOKENS)
    if suite.mode == "voice":
        spoken = transcript / 2 if agent.NEEDS_SOUND else transcript
        yield models.tts, {"input_cost_per_character": spoken * CHARACTERS_PER_TOKEN}
        if models.stt:
            yield models.stt, {"input_cost_per_second": 2 * exchanges * SECONDS_PER_TURN}


def _talking(prompt: float, requests: int) -> dict[str, float]:
    """Each request carries the prompt again, and all that was said before it."""
    history = TOKENS_PER_TURN * requests * requests
    return _chat(prompt * requests + history, TOKENS_PER_TURN * requests)


def _chat(tokens_in: float, tokens_out: float) -> dict[str, float]:
    return {"input_cost_per_token": tokens_in, "output_cost_per_token": tokens_out}


def _tokens(value: object) -> float:
    return len(json.dumps(value, default=str)) / CHARACTERS_PER_TOKEN


@cache
def _own(prompt: str) -> float:
    """About half of a template is instructions to itself."""
    return len(load_built_in_prompts()[prompt]) / CHARACTERS_PER_TOKEN / 2
