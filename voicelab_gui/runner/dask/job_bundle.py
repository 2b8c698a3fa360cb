"""Packs a run's settings and the files that its suite names, for a worker on another machine."""

import io
import pickle
from dataclasses import dataclass, replace
from pathlib import Path

from voicelab_gui.config.models.serialization import to_inline_json
from voicelab_gui.core.errors import InputError
from voicelab_gui.runner.execution.job import Job
from voicelab_gui.util.files import write_atomically
from voicelab_gui.util.user_code import find_script_files

_UNCOPYABLE_CODE_ADVICE = "Install the code on the workers, and refer to it by its module name."


@dataclass(frozen=True)
class JobBundle:
    """A run's pickled settings (a Job) and the files that it needs, to send to another machine."""

    job: bytes
    files: dict[str, bytes]

    @classmethod
    def pack(cls, job: Job) -> "JobBundle":
        """Bundle a job with its files. Raises InputError if a file cannot be read or copied."""
        folders: dict[Path, str] = {}
        names: dict[Path, str] = {}
        files: dict[str, bytes] = {}

        def add_file(path: Path) -> str:
            if path not in names:
                # Files from different folders are kept apart, since their names may clash.
                folder = folders.setdefault(path.parent, f"files/{len(folders)}")
                names[path] = f"{folder}/{path.name}"
                for file in find_script_files(path, _UNCOPYABLE_CODE_ADVICE):
                    files[f"{folder}/{file.relative_to(path.parent).as_posix()}"] = (
                        file.read_bytes()
                    )
            return names[path]

        class Packer(pickle.Pickler):
            def persistent_id(self, value: object) -> str | None:
                # Paths are sent as text, because a Windows path cannot be unpickled on Linux.
                return names.get(value, value.name) if isinstance(value, Path) else None

        try:
            to_inline_json(job.suite, add_file)
        except OSError as error:
            raise InputError(f"Could not read {error.filename}: {error.strerror}.") from error
        Packer(content := io.BytesIO()).dump(replace(job, env_folders=(), has_window=False))
        return cls(content.getvalue(), files)

    def unpack(self, folder: Path) -> Job:
        """Write the bundled files into `folder`, and return the job with paths to them."""

        class Unpacker(pickle.Unpickler):
            def persistent_load(self, name: str) -> Path:
                return folder / name

        for name, content in self.files.items():
            write_atomically(folder / name, content)
        job: Job = Unpacker(io.BytesIO(self.job)).load()
        return job
