"""This machine's sound devices, by name. PortAudio is loaded only when asked for."""

import threading
from typing import Any, Literal

import numpy as np
import soxr

from voicelab_gui.audio.frames import SAMPLE_RATE, Samples, resample_to_line_rate, silence
from voicelab_gui.core.errors import InputError

DeviceDirection = Literal["input", "output"]


def load_sounddevice() -> Any:
    try:
        import sounddevice
    except OSError:
        raise InputError("PortAudio is not installed. On Debian, install libportaudio2.") from None
    except Exception as error:  # PortAudio's own error class is inside the module that failed.
        raise InputError(f"The sound system did not start: {error}") from error
    return sounddevice


def list_device_names(direction: DeviceDirection) -> list[str]:
    devices = load_sounddevice().query_devices()
    return list(
        dict.fromkeys(each["name"] for each in devices if each[f"max_{direction}_channels"])
    )


def find_device(name: str | None, direction: DeviceDirection) -> tuple[int, int]:
    """Its number and its sample rate. With no name, the system's choice. Raises InputError."""
    sounddevice = load_sounddevice()
    try:
        devices = (
            sounddevice.query_devices() if name else [sounddevice.query_devices(kind=direction)]
        )
    except (sounddevice.PortAudioError, ValueError):
        raise InputError("No sound device was found.") from None
    for device in devices:
        if name in (None, device["name"]) and device[f"max_{direction}_channels"]:
            return device["index"], int(device["default_samplerate"])
    raise InputError(f'The sound device "{name}" is not plugged in. Choose one under Settings.')


def play(samples: Samples, name: str | None) -> None:
    """Blocks until it has been heard."""
    sounddevice, (device, rate) = load_sounddevice(), find_device(name, "output")
    try:
        with sounddevice.OutputStream(rate, device=device, channels=1) as stream:
            stream.write(soxr.resample(samples, SAMPLE_RATE, rate))
    except sounddevice.PortAudioError as error:
        raise InputError(f"The sound device cannot play: {error}") from error


def measure_input_peak(name: str | None, seconds: float) -> float:
    """Listens, keeps nothing, and returns the peak from 0 to 1."""
    sounddevice, (device, rate) = load_sounddevice(), find_device(name, "input")
    try:
        with sounddevice.InputStream(rate, device=device, channels=1) as stream:
            return float(np.abs(stream.read(round(seconds * rate))[0]).max())
    except sounddevice.PortAudioError as error:
        raise InputError(f"The microphone cannot be opened: {error}") from error


def record_microphone(name: str | None, stop: threading.Event, max_seconds: float) -> Samples:
    """Blocks until it is stopped."""
    sounddevice, (device, rate) = load_sounddevice(), find_device(name, "input")
    parts = [silence(0)]
    try:
        with sounddevice.InputStream(rate, device=device, channels=1) as stream:
            while not stop.is_set() and len(parts) < 10 * max_seconds:
                parts.append(stream.read(rate // 10)[0][:, 0])
    except sounddevice.PortAudioError as error:
        raise InputError(f"The microphone cannot be opened: {error}") from error
    return resample_to_line_rate(np.concatenate(parts), rate)


def make_chime() -> Samples:
    time = np.arange(SAMPLE_RATE * 3 // 4, dtype=np.float32) / SAMPLE_RATE
    tone = 0.3 * np.sin(2 * np.pi * 660 * time) * np.exp(-5 * time) * np.tanh(200 * time)
    return np.asarray(tone, np.float32)
