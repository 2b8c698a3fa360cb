"""`voicelab analyze`."""

from pathlib import Path
from typing import Annotated, Any, Literal

import typer
from typer import Argument, Exit, Option

from voicelab_gui.cli.commands.show import StrictOption
from voicelab_gui.cli.printing.console import JsonOption, reserve_stdout, validate_options

app = typer.Typer()
_RULES, _MODELS = "Thresholds", "Models"


def _seconds(purpose: str) -> Any:
    return Option(metavar="S", help=purpose, rich_help_panel=_RULES)


def _named(metavar: str, purpose: str) -> Any:
    return Option(metavar=metavar, help=purpose, rich_help_panel=_MODELS)


@app.command()
def analyze(
    audio: Annotated[
        list[str], Argument(metavar="AUDIO...", help="Recordings, folders, addresses or chats.")
    ],
    rttm: Annotated[
        Path | None, Option(metavar="FILE", help="Who spoke when: RTTM, or a folder of them.")
    ] = None,
    speakers: Annotated[int | None, Option(metavar="N", help="In a mono recording.")] = None,
    agent: Annotated[
        str, Option(metavar="WHO", help="A name, a number, left or right; else the first to speak.")
    ] = "",
    one_call: Annotated[
        bool, Option("--one-call", help="The files are the speakers of one call.")
    ] = False,
    no_transcript: Annotated[bool, Option("--no-transcript", help="Timing alone.")] = False,
    output: Annotated[
        Path | None, Option("--output", "-o", metavar="FILE", help="Write Replay's results file.")
    ] = None,
    out: Annotated[
        Path | None, Option(metavar="DIR", help="The run's own folder; else a new one in ./runs.")
    ] = None,
    metric: Annotated[
        list[Path] | None, Option(metavar="FILE", help="Also apply this metric. Can be repeated.")
    ] = None,
    strict: StrictOption = False,
    as_json: JsonOption = False,
    latency_threshold: Annotated[float, _seconds("Flag a gap this long.")] = 2.0,
    overlap_threshold: Annotated[float, _seconds("Flag an overlap this long.")] = 0.2,
    latency_window: Annotated[float, _seconds("Heard on each side of a gap.")] = 5,
    overlap_window: Annotated[float, _seconds("Heard on each side of an overlap.")] = 5,
    repetition_window: Annotated[float, _seconds("Heard on each side of a repeat.")] = 3,
    min_n: Annotated[int, Option(help="Fewest words in a repeat.", rich_help_panel=_RULES)] = 1,
    max_n: Annotated[int, Option(help="Most words in a repeat.", rich_help_panel=_RULES)] = 10,
    diarizer: Annotated[
        Literal["local", "pyannote"],
        Option(case_sensitive=False, help="pyannote uploads mono.", rich_help_panel=_MODELS),
    ] = "local",
    stt: Annotated[str | None, _named("NAME", "The speech-to-text model.")] = None,
    language: Annotated[str | None, _named("CODE", "Of the speech; else it is detected.")] = None,
    audio_model: Annotated[str | None, _named("NAME", "Hears and labels each finding.")] = None,
    api_base: Annotated[str | None, _named("URL", "The audio model's server.")] = None,
    api_key_env: Annotated[str | None, _named("NAME", "The variable with its key.")] = None,
    criterion: Annotated[str, _named("TEXT", "About tone, for the audio model.")] = "",
    suite: Annotated[
        Path | None, _named("FILE", "Use this suite's models, prompts and keys.")
    ] = None,
) -> None:
    """Find slow replies, pauses, overlaps and repeats in recordings."""
    import asyncio

    from voicelab_gui.audio.media_files import AUDIO_SUFFIXES
    from voicelab_gui.cli.printing.findings import print_analysis_output
    from voicelab_gui.cli.printing.progress import ProgressPrinter
    from voicelab_gui.config.loading.loader import ConfigLoader, load_suite
    from voicelab_gui.config.models.providers import Models
    from voicelab_gui.core.errors import InputError
    from voicelab_gui.providers.keys import find_env_folders, load_env_files
    from voicelab_gui.providers.pool import ModelPool
    from voicelab_gui.recordings.options import AnalysisOptions
    from voicelab_gui.runner.updates import ProgressUpdate
    from voicelab_gui.store.run_folder import RunFolder, make_run_exists_error, new_run_path
    from voicelab_gui.util.languages import parse_language_code
    from voicelab_gui.workflows.output_files import check_outputs, find_referenced_files
    from voicelab_gui.workflows.recordings.batch import (
        AnalysisOutput,
        AnalysisRequest,
        analyse_recordings,
        list_input_files,
        make_run_title,
    )
    from voicelab_gui.workflows.results.rescore import load_metric, rescore_run

    options = validate_options(
        AnalysisOptions,
        speakers=speakers,
        agent=agent,
        transcript=not no_transcript,
        diarizer=diarizer,
        criterion=criterion,
        latency_threshold=latency_threshold,
        overlap_threshold=overlap_threshold,
        latency_window=latency_window,
        overlap_window=overlap_window,
        repetition_window=repetition_window,
        min_n=min_n,
        max_n=max_n,
    )
    setting = load_suite(suite)[0] if suite else None
    prompts = setting.prompts if setting else ConfigLoader().load_prompts(Path.cwd())
    roles = setting.models.model_dump(exclude_unset=True) if setting else {}
    if (speech := roles.get("stt", {})) is not None:
        # As in a run, it listens for the suite's language unless it names its own.
        roles["stt"] = {
            "language": (setting and parse_language_code(setting.language)) or "auto"
        } | speech
    for role, chosen in (
        ("stt", {"model": stt, "language": language}),
        ("audio_judge", {"model": audio_model, "api_base": api_base, "api_key_env": api_key_env}),
    ):
        if given := {key: value for key, value in chosen.items() if value}:
            roles[role] = (roles.get(role) or {}) | given
    for path in metric or ():
        load_metric(path)
    folder = out or new_run_path(Path.cwd(), make_run_title(audio))
    if (folder / "run.json").exists() or (folder / "calls").exists():
        raise make_run_exists_error(folder)
    if output and output.suffix.lower() in AUDIO_SUFFIXES:
        raise InputError(f"--output would write JSON to {output}. Name a .json file.")
    if output:
        inputs = {*list_input_files(audio, rttm), *find_referenced_files(suite, *(metric or ()))}
        check_outputs([output], inputs, new_run=folder)
    models = validate_options(Models, **roles)
    request = AnalysisRequest(
        audio, Path.cwd(), folder, options, models, rttm, one_call, suite, prompts
    )
    load_env_files(find_env_folders(suite, Path.cwd()))
    reserve_stdout()
    progress = ProgressPrinter()
    pool = ModelPool(
        lambda text, share: progress(ProgressUpdate(text=text, fraction=share)),
        prompts,
        setting.limits if setting else (),
    )

    async def work() -> AnalysisOutput:
        made = await analyse_recordings(pool, request)
        for run in map(RunFolder.open, filter(None, (made.recordings_run, made.transcripts_run))):
            if metric and any(result.record.events for result in run.load_results()):
                await rescore_run(run, None, metric)
        return made

    with progress.bar:
        try:
            made = asyncio.run(work())
        except KeyboardInterrupt:
            made = AnalysisOutput(
                folder if (folder / "run.json").exists() else None, None, ["Cancelled."]
            )
    is_folder = any(Path(each).is_dir() for each in audio if "://" not in each) and not one_call
    raise Exit(
        print_analysis_output(made, output, is_folder=is_folder, as_json=as_json, strict=strict)
    )
