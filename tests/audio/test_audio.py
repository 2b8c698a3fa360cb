import subprocess
import sys

import numpy as np
import pytest
import soundfile
from hypothesis import given
from hypothesis import strategies as st

from tests.support.sound import RATE, bursts, quiet, tone
from voicelab_gui.audio.codecs import TelephoneCodec
from voicelab_gui.audio.frames import decode_audio
from voicelab_gui.audio.playout_buffer import PlayoutBuffer
from voicelab_gui.audio.plot_data import WaveformPeaks
from voicelab_gui.audio.tempo import TempoChanger
from voicelab_gui.audio.tracks import TrackWriter


def measure_pitch(samples, rate=RATE):
    return np.abs(np.fft.rfft(samples)).argmax() * rate / len(samples)


@given(st.lists(st.tuples(st.integers(0, 900), st.integers(1, 900)), max_size=8))
def test_audio_is_placed_when_it_arrived_or_after_what_is_queued(arrivals):
    playout, expected, now, end = PlayoutBuffer(), np.zeros(16_000, "float32"), 0, 0
    for number, (pause, length) in enumerate(arrivals, 1):
        now += pause
        playout.add(np.full(length, number, "float32"), now)
        end = max(now, end) + length
        expected[end - length : end] = number
    assert np.array_equal(np.concatenate([playout.next_frame() for _ in range(50)]), expected)


def test_clear_drops_only_what_was_not_yet_heard():
    playout = PlayoutBuffer()
    playout.add(np.ones(1000, "float32"), 0)
    playout.add(np.ones(1000, "float32"), 0)
    playout.clear(500)
    assert sum(playout.next_frame().sum() for _ in range(10)) == 500


def test_a_track_is_readable_before_it_is_closed_and_its_peaks_follow(tmp_path):
    writer, peaks = TrackWriter(tmp_path / "a.wav"), WaveformPeaks(tmp_path / "a.wav")
    for seconds, sound in enumerate((quiet(1), tone(1)), 1):
        writer.write(sound)
        assert soundfile.info(tmp_path / "a.wav").duration == seconds
        assert peaks.read_more()
    assert (peaks.seconds, peaks.values[:200].max()) == (2, 0)
    assert peaks.values[200:].min() == pytest.approx(0.4, abs=0.01)
    assert not peaks.read_more()
    writer.close()


def test_a_stereo_recording_keeps_its_length_and_pitch(tmp_path):
    soundfile.write(tmp_path / "a.flac", np.column_stack([tone(2, rate=44_100)] * 2), 44_100)
    samples = decode_audio(tmp_path / "a.flac")
    assert (len(samples), measure_pitch(samples)) == (2 * RATE, 440)


def test_telephone_audio_survives_encoding_whatever_the_chunk_size():
    codec, samples = TelephoneCodec(), tone(1)
    encoded = b"".join(codec.encode(frame) for frame in np.split(samples, 50))
    decoded = np.concatenate(
        [codec.decode(encoded[start : start + 317]) for start in range(0, len(encoded), 317)]
    )
    assert len(encoded) == 8000
    assert np.abs(decoded[132:] - samples[100:-32]).max() < 0.02  # The round trip adds 2 ms.


PLAY = """
import sys, time
from pathlib import Path
from voicelab_gui.audio.playback import Playback, find_output_error
assert find_output_error() is None, find_output_error()
playback = Playback([Path(track) for track in sys.argv[1:]], 0.5, lambda: False)
while playback.is_playing:
    time.sleep(0.01)
assert playback.error is None, playback.error
"""


@pytest.mark.skipif(sys.platform != "linux", reason="uses an ALSA device that writes to a file")
def test_both_tracks_are_played_through_portaudio(tmp_path, monkeypatch):
    played = tmp_path / "played.wav"
    device = (
        f'pcm.default {{ type file; file "{played}"; format "raw"; slave.pcm {{ type null }} }}'
    )
    (tmp_path / "alsa.conf").write_text(device)
    monkeypatch.setenv("ALSA_CONFIG_PATH", str(tmp_path / "alsa.conf"))
    soundfile.write(tmp_path / "a.wav", np.concatenate([tone(1), quiet(3)]), RATE)
    soundfile.write(tmp_path / "b.wav", np.concatenate([quiet(2), tone(1), quiet(1)]), RATE)

    subprocess.run([sys.executable, "-c", PLAY, tmp_path / "a.wav", tmp_path / "b.wav"], check=True)

    soundfile.write(tmp_path / "heard.wav", np.fromfile(played, "float32"), 44_100)
    (first, first_end), (second, second_end) = bursts(tmp_path / "heard.wav")
    lengths = [first_end - first, second - first_end, second_end - second]
    assert lengths == pytest.approx([0.5, 1, 1], abs=0.02)


@pytest.mark.parametrize("speed", [0.5, 2])
def test_another_speed_keeps_the_pitch(speed):
    tempo = TempoChanger(speed)
    played = np.concatenate([tempo(part) for part in np.split(tone(4), 200)])
    assert len(played) / 16_000 == pytest.approx(4 / speed, abs=0.3)
    assert np.abs(np.fft.rfft(played[:16_000])).argmax() == 440
