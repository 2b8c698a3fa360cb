"""Variants of utterances, as a recogniser or a hesitant caller would make them."""

import json
import re
from collections.abc import Iterator
from functools import cache
from random import Random
from typing import Any, Literal

from pydantic import Field

from voicelab_gui.config.models.base import Config
from voicelab_gui.intents.sets import IntentSet, Utterance
from voicelab_gui.util.files import RESOURCES_DIR

_SHARE_OF_WORDS = {"low": 0.1, "medium": 0.2, "high": 0.35}
_NEAR_SOUNDS = dict(zip("aeioubpdtgkmnfv", "eieuopbtdkgnmvf", strict=True))
SPEED_FACTORS = {"fast": 1.3, "slow": 0.8}
DELIVERY_TAGS = (*SPEED_FACTORS, "accent:non-native", "accent:regional")


class NoiseSettings(Config):
    background: Literal["none", "low", "medium", "high"] = Field(
        "medium", title="Background", description="10, 20 or 35% of words are lost or misheard."
    )
    disfluency: Literal["none", "light", "heavy"] = Field(
        "light", title="Disfluency", description="Fillers, repeats and false starts."
    )
    phrasing_variants: int = Field(
        2, ge=0, le=7, title="Phrasings", description="Shorter, longer and indirect, in turn."
    )
    delivery: bool = Field(
        False,
        title="Speed and accent tags",
        description="Copies with the same text, to be spoken or recorded that way.",
    )
    language: Literal["en", "es", "pt"] = Field(
        "en", title="Language", description="Of the additions."
    )
    seed: int = Field(0, ge=0, title="Seed", description="The same seed gives the same variants.")


def is_variant(utterance: Utterance, name: str) -> bool:
    return utterance.source_id not in ("", name) and "original" not in utterance.tags


def augment_set(test_set: IntentSet, noise: NoiseSettings) -> IntentSet:
    """Each original, then its variants. Those of an earlier augmentation are left out."""
    made = []
    for name, each in zip(test_set.ids(), test_set.utterances, strict=True):
        if is_variant(each, name):
            continue
        own = [tag for tag in each.all_tags if tag not in ("clean", "original")]
        tags = [*(own or ["clean"]), "original"]
        made.append(each.model_copy(update={"id": name, "source_id": name, "tags": tags}))
        label = {test_set.label_key: each.expected} if each.expected else {}
        made += [
            Utterance(id=f"{name}-v{number}", text=text, tags=tags, source_id=name, **label)
            for number, (text, tags) in enumerate(generate_variants(each.text, noise), 1)
        ]
    key = "test_set_id" if test_set.test_set_id else "id"
    name = test_set.name.removesuffix("_augmented_v1")
    changes = {key: f"{name}_augmented_v1", "noise_config": noise.model_dump(), "utterances": made}
    return test_set.model_copy(update=changes)


def generate_variants(text: str, noise: NoiseSettings) -> Iterator[tuple[str, list[str]]]:
    """They hang on the seed and this text alone, so adding an utterance changes no other's."""
    maker, seen = _Maker(text, noise), {text}
    for made, tags in maker.all() if text.split() else ():
        if made.strip() and made not in seen:
            seen.add(made)
            yield made, tags
    yield from ((text, [tag]) for tag in DELIVERY_TAGS if noise.delivery)


@cache
def _language(code: str) -> dict[str, Any]:
    words: dict[str, Any] = json.loads((RESOURCES_DIR / "noise.json").read_bytes())[code]
    alike = dict(pair.split("/") for pair in words["alike"].split(", "))
    return words | {"small": set(words["small"].split()), "alike": alike}


def _bare(word: str) -> str:
    return word.strip('.,?!¿¡;:"').replace("’", "'").lower()


class _Maker:
    def __init__(self, text: str, noise: NoiseSettings) -> None:
        self._text, self._noise, self._words = text, noise, text.split()
        self._language = _language(noise.language)

    def all(self) -> Iterator[tuple[str, list[str]]]:
        noise, times = self._noise, 3 if self._noise.disfluency == "heavy" else 1
        if noise.background != "none":
            yield self._damaged("dropped"), [f"noise:{noise.background}", "dropped"]
            yield self._damaged("substituted"), [f"noise:{noise.background}", "substituted"]
        if noise.disfluency != "none":
            for way in ("filler", "repeat", "false-start"):
                yield self._hesitant(way, times), ["disfluent", way]
        ways = [("short", 0), *((way, turn) for turn in range(3) for way in ("long", "indirect"))]
        for way, turn in ways[: noise.phrasing_variants]:
            yield self._rephrased(way, turn), [way, "phrasing"]

    def _draw(self, way: str) -> Random:
        return Random(f"{self._noise.seed}/{way}/{self._text}")

    def _damaged(self, way: str) -> str:
        draw, words = self._draw(way), list(self._words)
        count = max(1, round(_SHARE_OF_WORDS[self._noise.background] * len(words)))
        # Losing the only word would leave nothing that any classifier could get right.
        for at in draw.sample(range(len(words)), min(count, len(words) - (way == "dropped"))):
            lost = draw.choice(("[inaudible]", "[noise]"))
            words[at] = lost if way == "dropped" else self._misheard(_bare(words[at]), draw)
        return " ".join(words)

    def _misheard(self, word: str, draw: Random) -> str:
        if alike := self._language["alike"].get(word):
            return str(alike)
        if not (places := [at for at, letter in enumerate(word) if letter in _NEAR_SOUNDS]):
            if len(word) < 2:
                return "[noise]"
            # A number, or another script: one of its characters is lost.
            at = draw.randrange(len(word))
            return word[:at] + word[at + 1 :]
        at = draw.choice(places)
        return word[:at] + _NEAR_SOUNDS[word[at]] + word[at + 1 :]

    def _hesitant(self, way: str, times: int) -> str:
        draw, words = self._draw(way), list(self._words)
        if way == "false-start":
            starts = (
                " ".join(words[: draw.randint(1, 3)]).rstrip(".,?!") for _ in range(times // 2 + 1)
            )
            broken = "".join(
                f"{each}... {draw.choice(self._language['restarts'])} " for each in starts
            )
            return broken + self._text
        for at in sorted(draw.sample(range(len(words)), min(times, len(words))), reverse=True):
            words.insert(
                at, draw.choice(self._language["fillers"]) if way == "filler" else _bare(words[at])
            )
        return " ".join(words)

    def _rephrased(self, way: str, turn: int) -> str:
        if way == "short":
            kept = [word for word in self._words if _bare(word) not in self._language["small"]]
            return re.sub(r"[.?!]+$", "", " ".join(kept)) or self._text
        frames = self._language["lengthened" if way == "long" else "indirect"]
        first = self._draw(way).randrange(len(frames))
        return str(frames[(first + turn) % len(frames)].replace("{}", self._text))
