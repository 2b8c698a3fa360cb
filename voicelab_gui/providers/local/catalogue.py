"""Lists where each embedded model is downloaded from, and where it is stored."""

import os
from dataclasses import dataclass
from pathlib import Path

from platformdirs import user_cache_path


@dataclass(frozen=True)
class ModelSource:
    """The Hugging Face repository and revision that an embedded model is downloaded from."""

    repository: str
    revision: str
    download_mb: int
    quantisation: str = ""


EMBEDDING_MODEL = "local/minilm"
SEGMENTATION_MODEL = "local/pyannote-segmentation"
# Revisions are pinned, so that the same name means the same weights on every machine.
MODEL_SOURCES = {
    "local/smollm2-1.7b": ModelSource(
        "HuggingFaceTB/SmolLM2-1.7B-Instruct",
        "31b70e2e869a7173562077fd711b654946d38674",
        3425,
        "Q4_0",
    ),
    "local/smollm2-360m": ModelSource(
        "HuggingFaceTB/SmolLM2-360M-Instruct",
        "a10cc1512eabd3dde888204e902eca88bddb4951",
        726,
        "Q8_0",
    ),
    "local/smollm2-135m": ModelSource(
        "HuggingFaceTB/SmolLM2-135M-Instruct",
        "12fd25f77366fa6b3b4b768ec3050bf629380bac",
        271,
        "Q8_0",
    ),
    "local/whisper-tiny": ModelSource(
        "openai/whisper-tiny", "169d4a4341b33bc18d8881c4b69c2e104e1cc0af", 154
    ),
    "local/whisper-base": ModelSource(
        "openai/whisper-base", "e37978b90ca9030d5170a5c07aadb050351a65bb", 293
    ),
    "local/whisper-small": ModelSource(
        "openai/whisper-small", "973afd24965f72e36ca33b3055d56a652f456b4d", 970
    ),
    EMBEDDING_MODEL: ModelSource(
        "Xenova/all-MiniLM-L6-v2", "751bff37182d3f1213fa05d7196b954e230abad9", 91
    ),
    SEGMENTATION_MODEL: ModelSource(
        "onnx-community/pyannote-segmentation-3.0", "733a93b6473d019a773298e08cefa686894b1854", 6
    ),
}
VOICES_REPOSITORY = "rhasspy/piper-voices"
DEFAULT_VOICES = {"caller": "en_US-john-medium", "agent": "en_US-ljspeech-medium"}


def get_models_cache_folder() -> Path:
    """Return the folder that holds downloaded models. VOICELAB_CACHE overrides its location."""
    chosen = os.environ.get("VOICELAB_CACHE")
    return (Path(chosen) if chosen else user_cache_path("voicelab", appauthor=False)) / "models"


def get_model_folder(name: str) -> Path:
    """Return a model's folder in the cache. It exists only once the model is ready to load."""
    return get_models_cache_folder() / name.removeprefix("local/").replace("/", "--")
