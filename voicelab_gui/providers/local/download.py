"""Downloads an embedded model from Hugging Face on first use, and prepares it for loading."""

import logging
import shutil
import threading
from collections.abc import Callable, Sequence
from pathlib import Path, PurePosixPath
from typing import Any

from filelock import FileLock
from huggingface_hub import hf_hub_download
from tqdm import tqdm

from voicelab_gui.core.errors import RunFaultError, describe_error
from voicelab_gui.providers.base import OnProgress
from voicelab_gui.providers.local.catalogue import get_model_folder

logging.getLogger("huggingface_hub").setLevel(logging.ERROR)
# The model runtimes use tqdm too. Its default lock is a semaphore that leaks at exit.
tqdm.set_lock(threading.RLock())


def download_model(
    name: str,
    repository: str,
    revision: str,
    files: Sequence[str],
    on_progress: OnProgress,
    convert: Callable[[Path, Path], None] | None = None,
) -> Path:
    """Return a model's folder in the cache, downloading the model first if it is not there.

    The folder holds the output of `convert` if that is given, or else `files` without their
    directories. Raises RunFaultError if the download or the conversion fails.
    """
    ready = get_model_folder(name)
    if ready.is_dir():
        return ready
    downloads, draft = Path(f"{ready}.download"), Path(f"{ready}.draft")
    try:
        ready.parent.mkdir(parents=True, exist_ok=True)
        on_progress(f"Looking for {name}", None)
        with FileLock(f"{ready}.lock"):
            if ready.is_dir():  # Another process downloaded it while this one waited.
                return ready
            _download(name, repository, revision, files, downloads, on_progress)
            shutil.rmtree(draft, ignore_errors=True)
            draft.mkdir()
            if convert:
                on_progress(f"Converting {name} (first use only)", None)
                convert(downloads, draft)
            else:
                for file in files:
                    (downloads / file).rename(draft / PurePosixPath(file).name)
            draft.rename(ready)
            shutil.rmtree(downloads, ignore_errors=True)
    except Exception as error:
        raise RunFaultError(
            f"Could not download {name} from huggingface.co/{repository} into {ready.parent}: "
            f"{describe_error(error).splitlines()[0]} Check the model's name, your network "
            "connection and your free disk space."
        ) from error
    return ready


def _download(
    name: str,
    repository: str,
    revision: str,
    files: Sequence[str],
    folder: Path,
    on_progress: OnProgress,
) -> None:
    hub_options = {"revision": revision, "local_dir": folder}
    sizes = [
        hf_hub_download(repository, file, dry_run=True, **hub_options).file_size for file in files
    ]
    label = f"Downloading {name} ({sum(sizes) / 1e6:,.0f} MB)"
    finished_bytes = 0

    class ProgressReporter(tqdm):  # type: ignore[misc]
        def __init__(self, **options: Any) -> None:
            super().__init__(disable=True)
            self._received = options.get("initial", 0)

        def update(self, n: float = 1) -> None:
            self._received += n
            on_progress(label, min(1.0, (finished_bytes + self._received) / sum(sizes)))

    on_progress(label, 0.0)
    for file, size in zip(files, sizes, strict=True):
        hf_hub_download(repository, file, tqdm_class=ProgressReporter, **hub_options)
        finished_bytes += size
