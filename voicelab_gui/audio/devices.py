"""Finds and uses this machine's audio devices. PortAudio is loaded only when it is needed."""

import threading
from typing import Any, Literal

import numpy as np
import soxr

from voicelab_gui.audio.frames import SAMPLE_RATE, Samples, resample_to_line_rate, silence
from voicelab_gui.core.errors import InputError

DeviceDirection = Literal["input", "output"]


def load_sounddevice() -> Any:
    """Import and return the `sounddevice` module. Raises InputError if PortAudio cannot start."""
    try:
        import sounddevice
    except OSError:
        raise InputError(
            "The audio library PortAudio is not installed. On Debian, install libportaudio2."
        ) from None
    except Exception as error:  # PortAudioError is defined in the module that failed to import.
        raise InputError(f"The audio system did not start: {error}") from error
    return sounddevice


def list_device_names(direction: DeviceDirection) -> list[str]:
    """Return the names of this machine's input or output devices, without duplicates."""
    devices = load_sounddevice().query_devices()
    return list(
        dict.fromkeys(device["name"] for device in devices if device[f"max_{direction}_channels"])
    )


def find_device(name: str | None, direction: DeviceDirection) -> tuple[int, int]:
    """Return the index and sample rate of the named device, or of the default device for None.

    Raises InputError if there is no such device.
    """
    sounddevice = load_sounddevice()
    try:
        devices = (
            sounddevice.query_devices() if name else [sounddevice.query_devices(kind=direction)]
        )
    except (sounddevice.PortAudioError, ValueError):
        raise InputError("No audio device was found.") from None
    for device in devices:
        if name in (None, device["name"]) and device[f"max_{direction}_channels"]:
            return device["index"], int(device["default_samplerate"])
    raise InputError(f'The audio device "{name}" is not connected. Choose another in Settings.')


def play(samples: Samples, name: str | None) -> None:
    """Play audio on the named output device, and block until it has finished."""
    sounddevice = load_sounddevice()
    device, rate = find_device(name, "output")
    try:
        with sounddevice.OutputStream(rate, device=device, channels=1) as stream:
            stream.write(soxr.resample(samples, SAMPLE_RATE, rate))
    except sounddevice.PortAudioError as error:
        raise InputError(f"The audio device could not play: {error}") from error


def measure_input_peak(name: str | None, seconds: float) -> float:
    """Listen to a microphone and return its peak level, from 0 to 1. The audio is not kept."""
    sounddevice = load_sounddevice()
    device, rate = find_device(name, "input")
    try:
        with sounddevice.InputStream(rate, device=device, channels=1) as stream:
            return float(np.abs(stream.read(round(seconds * rate))[0]).max())
    except sounddevice.PortAudioError as error:
        raise InputError(f"The microphone cannot be opened: {error}") from error


def record_microphone(name: str | None, stop: threading.Event, max_seconds: float) -> Samples:
    """Return microphone audio, recorded until the event `stop` is set or `max_seconds` pass."""
    sounddevice = load_sounddevice()
    device, rate = find_device(name, "input")
    parts = [silence(0)]
    try:
        with sounddevice.InputStream(rate, device=device, channels=1) as stream:
            while not stop.is_set() and len(parts) < 10 * max_seconds:
                parts.append(stream.read(rate // 10)[0][:, 0])
    except sounddevice.PortAudioError as error:
        raise InputError(f"The microphone cannot be opened: {error}") from error
    return resample_to_line_rate(np.concatenate(parts), rate)


def make_chime() -> Samples:
    """Return a short chime for testing the speakers."""
    time = np.arange(SAMPLE_RATE * 3 // 4, dtype=np.float32) / SAMPLE_RATE
    tone = 0.3 * np.sin(2 * np.pi * 660 * time) * np.exp(-5 * time) * np.tanh(200 * time)
    return np.asarray(tone, np.float32)
