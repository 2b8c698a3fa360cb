"""`voicelab validate` on the samples, from start to exit, beside importing two of its libraries."""

import compileall
import statistics
import subprocess
import sys
import time
from pathlib import Path

import voicelab_gui
from voicelab_gui.util.files import SAMPLES_DIR

PAIRS = 21


def seconds(*arguments: str) -> float:
    start = time.perf_counter()
    subprocess.run([sys.executable, *arguments], check=True, capture_output=True)
    return time.perf_counter() - start


def main() -> None:
    # As pip leaves an installed package, and as the baseline's are.
    compileall.compile_dir(Path(voicelab_gui.__file__).parent, quiet=1)
    pairs = [
        (
            seconds("-m", "voicelab_gui", "validate", str(SAMPLES_DIR)),
            seconds("-c", "import pydantic, jsonschema"),
        )
        for _ in range(PAIRS)
    ]
    ours, theirs = map(statistics.median, zip(*pairs, strict=True))
    print(
        f"Median of {PAIRS}, by turns: validating the samples {ours:.3f} s; "
        f"importing pydantic and jsonschema {theirs:.3f} s; {ours / theirs:.2f}x"
    )


if __name__ == "__main__":
    main()
