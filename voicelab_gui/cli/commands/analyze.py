"""The `voicelab analyze` command, which analyses recordings of calls that were made elsewhere."""

from pathlib import Path
from typing import TYPE_CHECKING, Annotated, Any, Literal

from typer import Argument, Exit, Option

from voicelab_gui.cli.options import JsonOption, RunFolderOption, StrictOption, validate_options
from voicelab_gui.core.errors import InputError

if TYPE_CHECKING:
    from voicelab_gui.config.models.suite import Suite

_THRESHOLDS_PANEL = "Thresholds"
_MODELS_PANEL = "Models"


def _make_threshold_option(metavar: str | None, help_text: str) -> Any:
    return Option(metavar=metavar, help=help_text, rich_help_panel=_THRESHOLDS_PANEL)


def _make_window_option(finding: str) -> Any:
    help_text = (
        f"When --audio-model reviews {finding}, "
        "include this many seconds of the recording before and after it."
    )
    return _make_threshold_option("S", help_text)


def _make_model_option(metavar: str, help_text: str) -> Any:
    return Option(metavar=metavar, help=help_text, rich_help_panel=_MODELS_PANEL)


def analyze(
    audio: Annotated[
        list[str],
        Argument(
            metavar="AUDIO...",
            help="Analyse these audio files, folders, URLs or JSON chat transcripts.",
        ),
    ],
    rttm: Annotated[
        Path | None,
        Option(
            metavar="FILE",
            help="Read the times at which each person speaks from this file in RTTM, the standard "
            "format for speaker timings. You can also give a folder of RTTM files.",
        ),
    ] = None,
    speakers: Annotated[
        int | None,
        Option(
            metavar="N",
            help="Say how many people speak in a mono recording. By default this is detected.",
        ),
    ] = None,
    agent: Annotated[
        str,
        Option(
            metavar="WHO",
            help="Identify the agent in the recording by speaker name, speaker number or stereo "
            "channel, such as `--agent left`. By default, the agent is a speaker with a name "
            "like `agent` or `bot`, or else whoever speaks first.",
        ),
    ] = "",
    one_call: Annotated[
        bool,
        Option("--one-call", help="Treat the files as one call, with one speaker in each file."),
    ] = False,
    no_transcript: Annotated[
        bool, Option("--no-transcript", help="Analyse only the timing, without transcribing.")
    ] = False,
    output: Annotated[
        Path | None,
        Option(
            "--output",
            "-o",
            metavar="FILE",
            help="Also write the results to this JSON file, in the format of Replay, another tool "
            "that analyses call recordings.",
        ),
    ] = None,
    out: RunFolderOption = None,
    metric: Annotated[
        list[Path] | None,
        Option(
            metavar="FILE",
            help="Also score each call with the metric that this file defines. Repeat the option "
            "to add several metrics.",
        ),
    ] = None,
    strict: StrictOption = False,
    as_json: JsonOption = False,
    latency_threshold: Annotated[
        float,
        _make_threshold_option("S", "Report a slow reply or pause of at least this many seconds."),
    ] = 2.0,
    overlap_threshold: Annotated[
        float,
        _make_threshold_option("S", "Report overlapping speech of at least this many seconds."),
    ] = 0.2,
    latency_window: Annotated[float, _make_window_option("a slow reply or pause")] = 5,
    overlap_window: Annotated[float, _make_window_option("an overlap")] = 5,
    repetition_window: Annotated[float, _make_window_option("a repeated phrase")] = 3,
    min_n: Annotated[
        int, _make_threshold_option(None, "Report repeated phrases of at least this many words.")
    ] = 1,
    max_n: Annotated[
        int, _make_threshold_option(None, "Report repeated phrases of at most this many words.")
    ] = 10,
    diarizer: Annotated[
        Literal["local", "pyannote"],
        Option(
            case_sensitive=False,
            help="Choose how to tell the speakers in a mono recording apart. By default this is "
            "done on this machine. `--diarizer pyannote` uploads the recording to the "
            "pyannote.ai service.",
            rich_help_panel=_MODELS_PANEL,
        ),
    ] = "local",
    stt: Annotated[
        str | None, _make_model_option("NAME", "Transcribe with this speech-to-text model.")
    ] = None,
    language: Annotated[
        str | None,
        _make_model_option(
            "CODE",
            "Give the code of the language that is spoken, such as en for English. By "
            "default, the language is detected.",
        ),
    ] = None,
    audio_model: Annotated[
        str | None,
        _make_model_option(
            "NAME",
            "Have this AI model listen to each pause, overlap or repeated phrase that is "
            "found, and say whether it sounds natural. The model must accept audio.",
        ),
    ] = None,
    api_base: Annotated[
        str | None,
        _make_model_option(
            "URL", "Send the requests for --audio-model to the API server at this URL."
        ),
    ] = None,
    api_key_env: Annotated[
        str | None,
        _make_model_option(
            "NAME", "Read the audio model's API key from this environment variable."
        ),
    ] = None,
    criterion: Annotated[
        str,
        _make_model_option(
            "TEXT",
            "Ask the model in --audio-model whether the tone of the call meets this "
            'requirement, such as "The agent stays calm".',
        ),
    ] = "",
    suite: Annotated[
        Path | None, _make_model_option("FILE", "Use this suite's models, prompts and API keys.")
    ] = None,
) -> None:
    """Find slow replies, pauses, overlaps and repeated phrases in recordings of calls."""
    import asyncio

    from voicelab_gui.audio.media_files import AUDIO_SUFFIXES
    from voicelab_gui.cli.model_setup import ModelSetup
    from voicelab_gui.cli.printing.findings import print_analysis_output
    from voicelab_gui.config.models.providers import Models
    from voicelab_gui.providers.pool import ModelPool
    from voicelab_gui.recordings.options import AnalysisOptions
    from voicelab_gui.store.run_folder import RunFolder, make_run_exists_error, new_run_path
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
    setup = ModelSetup(suite)
    model_settings = _merge_model_settings(
        setup.suite,
        stt={"model": stt, "language": language},
        audio_judge={"model": audio_model, "api_base": api_base, "api_key_env": api_key_env},
    )
    # Loading the metrics here refuses a bad file before the slow analysis begins.
    added_metrics = {load_metric(path).name for path in metric or ()}
    folder = out or new_run_path(Path.cwd(), make_run_title(audio))
    if (folder / "run.json").exists() or (folder / "calls").exists():
        raise make_run_exists_error(folder)
    if output and output.suffix.lower() in AUDIO_SUFFIXES:
        raise InputError(
            f"--output writes JSON, but {output} is named like an audio file. Name a .json file."
        )
    if output:
        inputs = {*list_input_files(audio, rttm), *find_referenced_files(suite, *(metric or ()))}
        check_outputs([output], inputs, new_run=folder)
    models = validate_options(Models, **model_settings)
    request = AnalysisRequest(
        audio, Path.cwd(), folder, options, models, rttm, one_call, suite, setup.prompts
    )

    async def analyse_and_score(pool: ModelPool) -> AnalysisOutput:
        analysed = await analyse_recordings(pool, request)
        run_paths = filter(None, (analysed.recordings_run, analysed.transcripts_run))
        for run in map(RunFolder.open, run_paths):
            if metric and any(result.record.events for result in run.load_results()):
                await rescore_run(run, None, metric)
        return analysed

    with setup.open_pool() as pool:
        try:
            analysed = asyncio.run(analyse_and_score(pool))
        except KeyboardInterrupt:
            partial_run = folder if (folder / "run.json").exists() else None
            analysed = AnalysisOutput(partial_run, None, ["The analysis was cancelled."])
    is_folder = not one_call and any(Path(name).is_dir() for name in audio if "://" not in name)
    raise Exit(
        print_analysis_output(
            analysed, output, added_metrics, is_folder=is_folder, as_json=as_json, strict=strict
        )
    )


def _merge_model_settings(
    suite: "Suite | None", **overrides: dict[str, str | None]
) -> dict[str, Any]:
    """Return the suite's AI model settings, with the command-line options applied on top.

    Each keyword argument holds the options for one kind of model. For example, `stt` holds the
    options for the speech-to-text model.
    """
    from voicelab_gui.util.languages import parse_language_code

    settings = suite.models.model_dump(exclude_unset=True) if suite else {}
    if (stt := settings.get("stt", {})) is not None:
        # As in a run, speech-to-text uses the suite's language unless its settings name another.
        language = parse_language_code(suite.language) if suite else None
        settings["stt"] = {"language": language or "auto"} | stt
    for role, values in overrides.items():
        if given := {key: value for key, value in values.items() if value}:
            settings[role] = (settings.get(role) or {}) | given
    return settings
