"""Sets up the models for a command that uses them without running a suite."""

from collections.abc import Iterator
from contextlib import contextmanager
from functools import cached_property
from pathlib import Path

from voicelab_gui.cli.printing.console import reserve_stdout
from voicelab_gui.cli.printing.progress import ProgressPrinter
from voicelab_gui.config.loading.loader import ConfigLoader, load_suite
from voicelab_gui.providers.keys import find_env_folders, load_env_files
from voicelab_gui.providers.pool import ModelPool
from voicelab_gui.runner.updates import ProgressUpdate


class ModelSetup:
    """The prompts, API keys and rate limits that a command uses for its requests to AI models.

    They come from the suite that `--suite` names. Without a suite, the prompts and keys come from
    the project that holds `test_set_file`, an intent test set. If neither file is given, they come
    from the working folder.
    """

    def __init__(self, suite_file: Path | None, test_set_file: Path | None = None) -> None:
        self.suite = load_suite(suite_file)[0] if suite_file else None
        self._suite_file = suite_file
        self._test_set_file = test_set_file

    @cached_property
    def prompts(self) -> dict[str, str]:
        """The project's custom language model prompts, which replace the built-in prompts."""
        if self.suite:
            return self.suite.prompts
        folder = self._test_set_file.resolve().parent if self._test_set_file else Path.cwd()
        return ConfigLoader().load_prompts(folder)

    @contextmanager
    def open_pool(self, *, show_progress: bool = True) -> Iterator[ModelPool]:
        """Load the API keys, and yield the ModelPool through which the command calls AI models.

        Progress, such as a download, is shown on standard error. Anything that a model prints is
        also sent there, so that standard output holds only the command's result.
        """
        load_env_files(self._find_env_folders())
        reserve_stdout()
        printer = ProgressPrinter()

        def on_progress(text: str, fraction: float | None) -> None:
            if show_progress:
                printer(ProgressUpdate(text=text, fraction=fraction))

        pool = ModelPool(on_progress, self.prompts, self.suite.limits if self.suite else ())
        with printer.bar:
            yield pool

    def _find_env_folders(self) -> list[Path]:
        """Return the folders whose `.env` files apply, the most important first."""
        files = filter(None, (self._suite_file, self._test_set_file))
        folders = [folder for file in files for folder in find_env_folders(file, Path.cwd())]
        return folders or [Path.cwd()]
