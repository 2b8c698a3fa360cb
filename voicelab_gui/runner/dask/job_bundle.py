"""A job with the files that its suite names, for a worker that does not share this disk."""

import io
import pickle
from dataclasses import dataclass, replace
from pathlib import Path

from voicelab_gui.config.models.serialization import to_inline_json
from voicelab_gui.core.errors import InputError
from voicelab_gui.runner.execution.job import Job
from voicelab_gui.util.files import write_atomically
from voicelab_gui.util.user_code import find_script_files

_OTHERWISE = "Install it on the workers, and name it as a module."


@dataclass(frozen=True)
class JobBundle:
    job: bytes
    files: dict[str, bytes]

    @classmethod
    def pack(cls, job: Job) -> "JobBundle":
        """Raises InputError."""
        shelves: dict[Path, str] = {}
        names: dict[Path, str] = {}
        files: dict[str, bytes] = {}

        def pack(path: Path) -> str:
            if path not in names:
                # Files from different folders are kept apart, since their names may clash.
                shelf = shelves.setdefault(path.parent, f"files/{len(shelves)}")
                names[path] = f"{shelf}/{path.name}"
                for file in find_script_files(path, _OTHERWISE):
                    files[f"{shelf}/{file.relative_to(path.parent).as_posix()}"] = file.read_bytes()
            return names[path]

        class Packer(pickle.Pickler):
            def persistent_id(self, value: object) -> str | None:
                # By name, since one system's paths cannot be made on another.
                return names.get(value, value.name) if isinstance(value, Path) else None

        try:
            to_inline_json(job.suite, pack)
        except OSError as error:
            raise InputError(f"Could not read {error.filename}: {error.strerror}.") from error
        Packer(content := io.BytesIO()).dump(replace(job, env_folders=(), has_window=False))
        return cls(content.getvalue(), files)

    def unpack(self, folder: Path) -> Job:
        class Unpacker(pickle.Unpickler):
            def persistent_load(self, name: str) -> Path:
                return folder / name

        for name, content in self.files.items():
            write_atomically(folder / name, content)
        job: Job = Unpacker(io.BytesIO(self.job)).load()
        return job
