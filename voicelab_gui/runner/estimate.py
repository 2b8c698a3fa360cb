"""What a suite might cost, before it is run, from stated assumptions and list prices."""

import json
from collections import Counter
from collections.abc import Iterator
from dataclasses import dataclass
from functools import cache

from voicelab_gui.config.kinds import Agent
from voicelab_gui.config.models import Endpoint
from voicelab_gui.config.prompts import built_in_prompts
from voicelab_gui.config.remote import PlatformAgent
from voicelab_gui.config.scenario import Scenario
from voicelab_gui.config.suite import Suite
from voicelab_gui.providers.listing import listed

CHARACTERS_PER_TOKEN = 4
TOKENS_PER_TURN = 40
SECONDS_PER_TURN = 8
USUAL_EXCHANGES = 6
JUDGE_REPLY_TOKENS = 80
METHOD = (
    f"From list prices, the length of each prompt, {TOKENS_PER_TURN} tokens a turn, and "
    f"{USUAL_EXCHANGES} exchanges for a simulated caller. What your own agent spends is left out."
)

_Use = tuple[Endpoint, dict[str, float]]
"""A model, and how much it is asked for, by the name of each price in litellm's list."""


@dataclass(frozen=True)
class Estimate:
    calls: int
    cost_usd: float
    """Of the models that have a list price."""
    unpriced: tuple[str, ...]

    @property
    def cost_in_words(self) -> str:
        amount = f"about ${self.cost_usd:,.2f}" if self.cost_usd >= 0.005 else "under $0.01"
        if not self.unpriced:
            return amount if self.cost_usd else "no model cost"
        unknown = f"no price is known for {', '.join(self.unpriced)}"
        return f"{amount}, but {unknown}" if self.cost_usd else unknown


def estimate(suite: Suite) -> Estimate:
    """Rows and personas multiply a scenario's cost, so they are not expanded."""
    variants = {
        agent.name: [each.value for each in suite.matrix.agents(agent)] for agent in suite.agents
    }
    amounts: Counter[tuple[str, str]] = Counter()
    for scenario in suite.chosen_scenarios:
        calls = suite.matrix.case_count(scenario) * suite.repeats * len(suite.lines)
        for agent in (each for a in suite.agents_for(scenario) for each in variants[a.name]):
            for model, use in _uses(suite, scenario, agent):
                for price, amount in () if model.embedded else use.items():
                    amounts[model.model, price] += round(amount * calls)
    prices = {(model, price): listed(model).get(price) for model, price in amounts}
    cost = sum(amount * (prices[key] or 0) for key, amount in amounts.items())
    priced = {model for (model, _), price in prices.items() if price is not None}
    unpriced = {model for model, _ in amounts} - priced
    unpriced |= {agent.type for agent in suite.all_agents if isinstance(agent, PlatformAgent)}
    return Estimate(suite.call_count, cost, tuple(sorted(unpriced)))


def _uses(suite: Suite, scenario: Scenario, agent: Agent) -> Iterator[_Use]:
    caller, models = scenario.caller, suite.models
    exchanges = caller.exchanges() or USUAL_EXCHANGES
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
            times, asked = metric.requests(exchanges), _own("judge") + prompt + transcript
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
    return len(built_in_prompts()[prompt]) / CHARACTERS_PER_TOKEN / 2
