"""Generates variants of utterances that imitate transcription errors and hesitant callers."""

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

_SHARE_OF_WORDS_DAMAGED = {"low": 0.1, "medium": 0.2, "high": 0.35}
_SIMILAR_LETTERS = dict(zip("aeioubpdtgkmnfv", "eieuopbtdkgnmvf", strict=True))
SPEED_FACTORS = {"fast": 1.3, "slow": 0.8}
DELIVERY_TAGS = (*SPEED_FACTORS, "accent:non-native", "accent:regional")


class NoiseSettings(Config, title="Noise settings"):
    """The settings for generating noisy, hesitant and rephrased variants of utterances."""

    background: Literal["none", "low", "medium", "high"] = Field(
        "medium",
        title="Background noise",
        description="The share of words that are lost or misheard: low 10%, medium 20%, high 35%.",
    )
    disfluency: Literal["none", "light", "heavy"] = Field(
        "light",
        title="Disfluency",
        description='Adds variants with fillers such as "um", repeated words and false starts.',
    )
    phrasing_variants: int = Field(
        2,
        ge=0,
        le=7,
        title="Rephrasings",
        description=(
            "How many reworded variants to add for each utterance. The first variant is shorter "
            "than the original. The rest alternate between a longer wording and a less direct "
            "wording."
        ),
    )
    delivery: bool = Field(
        False,
        title="Speed and accent tags",
        description=(
            "Adds copies of each utterance, tagged as fast, slow or accented speech. Their text "
            "is unchanged, so they affect the score only when they are tested as audio."
        ),
    )
    language: Literal["en", "es", "pt"] = Field(
        "en", title="Language", description="The language of the added fillers and phrases."
    )
    seed: int = Field(0, ge=0, title="Seed", description="The same seed gives the same variants.")


def is_variant(utterance: Utterance, utterance_id: str) -> bool:
    """Return whether an utterance was generated from another utterance."""
    return utterance.source_id not in ("", utterance_id) and "original" not in utterance.tags


def augment_set(test_set: IntentSet, noise: NoiseSettings) -> IntentSet:
    """Return a copy of a test set in which each original utterance is followed by its variants.

    Any variants that the set already had are replaced.
    """
    utterances = []
    for source_id, source in zip(test_set.ids(), test_set.utterances, strict=True):
        if is_variant(source, source_id):
            continue
        user_tags = [tag for tag in source.all_tags if tag not in ("clean", "original")]
        source_tags = [*(user_tags or ["clean"]), "original"]
        utterances.append(
            source.model_copy(update={"id": source_id, "source_id": source_id, "tags": source_tags})
        )
        label = {test_set.label_key: source.expected} if source.expected else {}
        utterances += [
            Utterance(
                id=f"{source_id}-v{number}", text=text, tags=tags, source_id=source_id, **label
            )
            for number, (text, tags) in enumerate(generate_variants(source.text, noise), 1)
        ]
    id_key = "test_set_id" if test_set.test_set_id else "id"
    name = test_set.name.removesuffix("_augmented_v1")
    return test_set.model_copy(
        update={
            id_key: f"{name}_augmented_v1",
            "noise_config": noise.model_dump(),
            "utterances": utterances,
        }
    )


def generate_variants(text: str, noise: NoiseSettings) -> Iterator[tuple[str, list[str]]]:
    """Yield the text and tags of each variant of one utterance.

    The variants depend only on the settings and on `text`, so adding an utterance to a set does
    not change the variants of the other utterances.
    """
    seen = {text}
    for variant, tags in _VariantGenerator(text, noise).generate() if text.split() else ():
        if variant.strip() and variant not in seen:
            seen.add(variant)
            yield variant, tags
    if noise.delivery:
        yield from ((text, [tag]) for tag in DELIVERY_TAGS)


@cache
def _load_word_lists(language: str) -> dict[str, Any]:
    """Load the words with which noisy variants of an utterance are made in one language.

    They include fillers such as "um", false starts, rewordings, minor words, and pairs of words
    that sound alike.
    """
    lists: dict[str, Any] = json.loads((RESOURCES_DIR / "noise.json").read_bytes())[language]
    sound_alikes = dict(pair.split("/") for pair in lists["alike"].split(", "))
    return lists | {"small": set(lists["small"].split()), "alike": sound_alikes}


def _normalise_word(word: str) -> str:
    return word.strip('.,?!¿¡;:"').replace("’", "'").lower()


class _VariantGenerator:
    """Generates the noisy, hesitant and rephrased variants of one utterance."""

    def __init__(self, text: str, noise: NoiseSettings) -> None:
        self._text = text
        self._words = text.split()
        self._noise = noise
        self._word_lists = _load_word_lists(noise.language)

    def generate(self) -> Iterator[tuple[str, list[str]]]:
        noise = self._noise
        times = 3 if noise.disfluency == "heavy" else 1
        if noise.background != "none":
            yield self._damage_words("dropped"), [f"noise:{noise.background}", "dropped"]
            yield self._damage_words("substituted"), [f"noise:{noise.background}", "substituted"]
        if noise.disfluency != "none":
            for kind in ("filler", "repeat", "false-start"):
                yield self._add_disfluency(kind, times), ["disfluent", kind]
        phrasings = [
            ("short", 0),
            *((kind, offset) for offset in range(3) for kind in ("long", "indirect")),
        ]
        for kind, offset in phrasings[: noise.phrasing_variants]:
            yield self._rephrase(kind, offset), [kind, "phrasing"]

    def _make_random(self, kind: str) -> Random:
        return Random(f"{self._noise.seed}/{kind}/{self._text}")

    def _damage_words(self, kind: str) -> str:
        rng = self._make_random(kind)
        words = list(self._words)
        count = max(1, round(_SHARE_OF_WORDS_DAMAGED[self._noise.background] * len(words)))
        # At least one word is never dropped, because no classifier could label an empty text.
        max_count = len(words) - 1 if kind == "dropped" else len(words)
        for index in rng.sample(range(len(words)), min(count, max_count)):
            marker = rng.choice(("[inaudible]", "[noise]"))
            words[index] = (
                marker if kind == "dropped" else self._mishear(_normalise_word(words[index]), rng)
            )
        return " ".join(words)

    def _mishear(self, word: str, rng: Random) -> str:
        if sound_alike := self._word_lists["alike"].get(word):
            return str(sound_alike)
        indexes = [index for index, letter in enumerate(word) if letter in _SIMILAR_LETTERS]
        if not indexes:
            if len(word) < 2:
                return "[noise]"
            # The word has no letter to swap, as in a number or another script, so drop a character.
            index = rng.randrange(len(word))
            return word[:index] + word[index + 1 :]
        index = rng.choice(indexes)
        return word[:index] + _SIMILAR_LETTERS[word[index]] + word[index + 1 :]

    def _add_disfluency(self, kind: str, times: int) -> str:
        rng = self._make_random(kind)
        words = list(self._words)
        if kind == "false-start":
            starts = (
                " ".join(words[: rng.randint(1, 3)]).rstrip(".,?!") for _ in range(times // 2 + 1)
            )
            false_starts = "".join(
                f"{start}... {rng.choice(self._word_lists['restarts'])} " for start in starts
            )
            return false_starts + self._text
        for index in sorted(rng.sample(range(len(words)), min(times, len(words))), reverse=True):
            if kind == "filler":
                words.insert(index, rng.choice(self._word_lists["fillers"]))
            else:
                words.insert(index, _normalise_word(words[index]))
        return " ".join(words)

    def _rephrase(self, kind: str, offset: int) -> str:
        if kind == "short":
            minor_words = self._word_lists["small"]
            key_words = [word for word in self._words if _normalise_word(word) not in minor_words]
            return re.sub(r"[.?!]+$", "", " ".join(key_words)) or self._text
        templates = self._word_lists["lengthened" if kind == "long" else "indirect"]
        first = self._make_random(kind).randrange(len(templates))
        return str(templates[(first + offset) % len(templates)].replace("{}", self._text))
