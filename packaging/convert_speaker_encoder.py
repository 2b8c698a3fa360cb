"""Rebuilds resources/models/speaker-encoder.npz from the weights in Resemblyzer's wheel.

    pip download --no-deps resemblyzer==0.1.4
    python packaging/convert_speaker_encoder.py Resemblyzer-0.1.4-py3-none-any.whl

It needs NumPy, and PyTorch 2.6 or later. Voice Lab itself does not need PyTorch.
"""

import hashlib
import io
import sys
import zipfile
from pathlib import Path

import numpy as np
import torch

WHEEL_SHA256 = "8f12eb2f1a9982d32e8db7856de754709b59c93a77bcf0ff536584b619a9dd1f"
OUT = Path(__file__).resolve().parents[1] / "resources/models/speaker-encoder.npz"


def convert(wheel: bytes) -> None:
    """Write the encoder's weights as 16-bit floats, with one row for each input of a layer."""
    if hashlib.sha256(wheel).hexdigest() != WHEEL_SHA256:
        sys.exit("This file is not the wheel of Resemblyzer 0.1.4, because its checksum differs.")
    checkpoint = zipfile.ZipFile(io.BytesIO(wheel)).read("resemblyzer/pretrained.pt")
    state = torch.load(io.BytesIO(checkpoint), map_location="cpu", weights_only=True)["model_state"]
    arrays = {"out": state["linear.weight"].T, "out_bias": state["linear.bias"]}
    for layer in range(3):
        arrays[f"in{layer}"] = state[f"lstm.weight_ih_l{layer}"].T
        arrays[f"state{layer}"] = state[f"lstm.weight_hh_l{layer}"].T
        arrays[f"bias{layer}"] = state[f"lstm.bias_ih_l{layer}"] + state[f"lstm.bias_hh_l{layer}"]
    np.savez_compressed(
        OUT, **{name: array.contiguous().half().numpy() for name, array in arrays.items()}
    )


if __name__ == "__main__":
    convert(Path(sys.argv[1]).read_bytes())
