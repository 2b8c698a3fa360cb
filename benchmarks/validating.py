"""Times `voicelab validate` on the samples, compared with importing pydantic and jsonschema."""

import compileall
import statistics
import subprocess
import sys
import time
from pathlib import Path

import voicelab_gui
from voicelab_gui.util.files import SAMPLES_DIR

PAIRS = 21


def time_python(*arguments: str) -> float:
    """Run Python with these arguments, and return the seconds from start to exit."""
    start = time.perf_counter()
    subprocess.run([sys.executable, *arguments], check=True, capture_output=True)
    return time.perf_counter() - start


def main() -> None:
    """Time the two commands alternately, and print their medians."""
    # Compile the package first, as pip does, because the baseline's libraries are compiled too.
    compileall.compile_dir(Path(voicelab_gui.__file__).parent, quiet=1)
    pairs = [
        (
            time_python("-m", "voicelab_gui", "validate", str(SAMPLES_DIR)),
            time_python("-c", "import pydantic, jsonschema"),
        )
        for _ in range(PAIRS)
    ]
    validate_s, import_s = map(statistics.median, zip(*pairs, strict=True))
    print(
        f"Median of {PAIRS}, run alternately: validating the samples {validate_s:.3f} s; "
        f"importing pydantic and jsonschema {import_s:.3f} s; {validate_s / import_s:.2f}x"
    )


if __name__ == "__main__":
    main()
