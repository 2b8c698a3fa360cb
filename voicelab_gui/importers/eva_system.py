"""The models that a run of EVA tested, from its config.json in either of its shapes."""

from typing import Any

from voicelab_gui.importers.eva_files import part

_PIPELINES = {"s2s": "speech to speech", "audio_llm": "audio model", "llm": "cascade"}
_OLDER_NAMES = {"s2s": "realtime_model", "llm": "llm_model", "stt": "stt_model", "tts": "tts_model"}


def tested_system(config: dict[str, Any]) -> dict[str, Any]:
    """As an agent of a stored suite."""
    stages = part(config, "pipeline") or part(config, "model")
    services, models = {}, {}
    for stage in ("stt", *_PIPELINES, "tts"):
        if service := stages.get(stage) or stages.get(_OLDER_NAMES.get(stage, "")):
            own = part(stages, f"{stage}_params")
            services[stage], models[stage] = (
                str(service),
                str(own.get("alias") or own.get("model") or service),
            )
    main = next((stage for stage in _PIPELINES if stage in models), "")
    providers = [name for stage, name in services.items() if stage != "llm"]
    listed = config.get("model_list")
    for entry in (
        each
        for each in (listed if isinstance(listed, list) else [])
        if part(each).get("model_name") == services.get("llm")
    ):
        providers += str(part(entry, "litellm_params").get("model", "")).split("/")[:-1][:1]
    return {
        "name": " + ".join(models.values()) or "assistant",
        "type": "eva",
        "model": models.get(main, ""),
        "providers": sorted(set(providers)),
        "pipeline": _PIPELINES.get(main, "unknown"),
        "config": config,
    }
