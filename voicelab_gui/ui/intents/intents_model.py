"""Lists and creates test sets: files of utterances with expected intents. It does not use Qt."""

from functools import partial
from pathlib import Path

from voicelab_gui.intents.noise import NoiseSettings, augment_set
from voicelab_gui.intents.set_files import find_sets, get_augmented_path, save_set
from voicelab_gui.intents.sets import IntentSet
from voicelab_gui.ui.completion import write_in_thread
from voicelab_gui.util.files import find_unused_path, slugify
from voicelab_gui.util.threads import run_in_thread
from voicelab_gui.workflows.intents.audio_run import IntentAudioSettings

_DEFAULT_SPOKEN_UTTERANCES = 20


class IntentsModel:
    """Holds the paths of a project's intent test sets, and the settings for spoken runs.

    A spoken run turns each utterance into speech and transcribes it before classifying it.
    """

    def __init__(self, project: Path) -> None:
        self.paths: list[Path] = []
        """The project's test sets, followed by other files that the user has opened."""
        # Validating a dump marks every field as set, so that the form shows every value.
        self.speech_settings = IntentAudioSettings.model_validate(
            IntentAudioSettings(limit=_DEFAULT_SPOKEN_UTTERANCES).model_dump()
        )
        self._project = project
        self._other_paths: list[Path] = []

    async def refresh(self, opened_path: Path | None = None) -> None:
        """Rescan the project for intent test sets.

        The file `opened_path` is listed too, even if it is outside the project.
        """
        found = await run_in_thread(partial(find_sets, self._project))
        if opened_path and opened_path not in (*found, *self._other_paths):
            self._other_paths.append(opened_path)
        self.paths = list(dict.fromkeys(filter(Path.is_file, (*found, *self._other_paths))))

    def create_set(self, name: str) -> Path:
        """Write an empty test set to a new file, and return its path."""
        path = find_unused_path(self._project / "fixtures", slugify(name), ".yaml")
        save_set(path, IntentSet(id=name, utterances=[]))
        return path

    async def create_noisy_set(
        self, intent_set: IntentSet, source_path: Path, noise: NoiseSettings
    ) -> Path:
        """Copy a test set to a new file, adding distorted utterances, and return the path."""

        def write() -> Path:
            noisy_set = augment_set(intent_set, noise)
            default_path = get_augmented_path(self._project, noisy_set)
            path = find_unused_path(default_path.parent, default_path.stem, default_path.suffix)
            save_set(path, noisy_set, source_path)
            return path

        return await write_in_thread(write)
