import base64
import json
import threading
from functools import partial
from http.server import BaseHTTPRequestHandler, SimpleHTTPRequestHandler, ThreadingHTTPServer

import av
import numpy as np
import pytest
import soundfile
import soxr

from tests.support.project import contains, voicelab
from tests.support.recordings import CALL, encode, line, planted, write_call
from tests.support.sound import RATE, tone
from voicelab_gui.audio.frames import decode_audio
from voicelab_gui.core.errors import VoiceLabError
from voicelab_gui.recordings.reports import build_analysis_json
from voicelab_gui.recordings.speakers import decode_recording, segment_by_channel
from voicelab_gui.util.files import RESOURCES_DIR
from voicelab_gui.workflows.save_as_test import SourceCall


@pytest.fixture
def serve():
    servers = []

    def start(handler):
        servers.append(server := ThreadingHTTPServer(("127.0.0.1", 0), handler))
        threading.Thread(target=server.serve_forever, args=(0.02,), daemon=True).start()
        return f"http://127.0.0.1:{server.server_port}"

    yield start
    for server in servers:
        server.shutdown()
        server.server_close()


def check_planted(analysis, placed, within=0.03):
    expected = [
        ("slow_response", "Right", placed[2][2], placed[3][1]),
        ("overlap", "Left", placed[4][1], placed[3][2]),
        ("pause", "Right", placed[5][2], placed[6][1]),
        ("overlap", "Right", placed[8][1], placed[7][2]),
        ("slow_response", "Left", placed[8][2], placed[9][1]),
    ]
    findings = analysis.findings
    assert [(finding.kind, finding.speaker) for finding in findings] == [
        row[:2] for row in expected
    ]
    edges = np.array([(finding.start, finding.end) for finding in findings])
    assert edges == pytest.approx(np.array([row[2:] for row in expected]), abs=within)


def add_bleed(channels, gain, delay):
    return channels + gain * np.roll(channels[:, ::-1], delay, axis=0)


def add_hiss(channels):
    return channels + np.random.default_rng(0).normal(0, 5e-4, channels.shape)


@pytest.mark.parametrize(
    "degrade",
    [
        lambda channels: channels,
        lambda channels: channels * [0.05, 1],
        lambda channels: add_bleed(channels, 0.1, 0),
        lambda channels: add_hiss(add_bleed(channels, 0.1, 500)),
    ],
    ids=["clean", "one side faint", "bleed", "late bleed and hiss"],
)
def test_planted_events_are_found_and_no_others(analyse, tmp_path, degrade):
    channels, placed = planted(*CALL)
    soundfile.write(tmp_path / "call.wav", degrade(channels), RATE)
    analysis = analyse(tmp_path / "call.wav")
    assert analysis.method == "channels"
    check_planted(analysis, placed)


def test_loud_late_bleed_and_hiss_make_no_events_of_their_own(analyse, tmp_path):
    channels, placed = planted(*CALL)
    soundfile.write(tmp_path / "call.wav", add_hiss(add_bleed(channels, 0.3, 500)), RATE)
    check_planted(analyse(tmp_path / "call.wav"), placed, within=0.06)


@pytest.mark.parametrize(
    ("name", "rate", "subtype"),
    [
        ("a.wav", 44_100, "PCM_24"), ("a.WAV", 48_000, "FLOAT"), ("a.wav", 8000, "ULAW"),
        ("a.flac", 22_050, None), ("a.mp3", 16_000, None), ("a.ogg", 16_000, None),
        ("a.m4a", None, "aac"), ("a.webm", None, "libopus"),
    ],
)  # fmt: skip
def test_every_audio_format_gives_the_same_findings(analyse, tmp_path, name, rate, subtype):
    channels, placed = planted(*CALL)
    if rate:
        soundfile.write(tmp_path / name, soxr.resample(channels, RATE, rate), rate, subtype)
    else:
        encode(tmp_path / name, channels, subtype)
    analysis = analyse(tmp_path / name)
    assert analysis.warnings == []
    check_planted(analysis, placed, within=0.15 if rate == 8000 else 0.06)


@pytest.mark.parametrize("rate", [16_000, 44_100])
def test_stereo_is_not_read_as_mono(analyse, tmp_path, rate):
    channels = np.zeros((2 * rate, 2))
    for channel, start in enumerate((0.2, 1.3)):
        sound = tone(0.6, 440, rate)
        channels[round(start * rate) :][: len(sound), channel] = sound
    soundfile.write(tmp_path / "a.wav", channels, rate)
    found = build_analysis_json(analyse(tmp_path / "a.wav"))
    assert (found["duration"], found["speakers"]) == (2.0, ["Left", "Right"])
    assert [reply["latency_ms"] for reply in found["responses"]] == [pytest.approx(500, abs=40)]
    stored = decode_audio(
        analyse.folder.call_folder(analyse.entries[0].call.id).track_path("agent")
    )
    assert np.abs(np.fft.rfft(stored)).argmax() / 2 == 440


def test_identical_channels_are_mono_and_one_speaker_cannot_show_overlaps(analyse, tmp_path):
    mono = planted(*CALL)[0].sum(axis=1)
    soundfile.write(tmp_path / "a.wav", np.stack([mono, 0.5 * mono], axis=1), RATE)
    decoded = decode_recording({"a": tmp_path / "a.wav"}, tmp_path, print)
    assert segment_by_channel(decoded, print) == ([], {})
    soundfile.write(tmp_path / "a.ul", soxr.resample(mono, RATE, 8000), 8000, "ULAW", format="RAW")
    found = build_analysis_json(analyse(tmp_path / "a.ul", speakers=1))
    assert found["duration"] == pytest.approx(len(mono) / RATE, abs=0.01)
    assert (found["summary"]["overlaps"], found["summary"]["pauses"]) == (None, 3)
    assert analyse.entries[0].verdict.scores["Overlaps"].status == "error"


@pytest.mark.parametrize("speakers", [None, 1, 3])
def test_naming_the_agent_by_channel_always_uses_the_channels(analyse, tmp_path, speakers):
    soundfile.write(tmp_path / "a.wav", np.stack([line(0), line(0)], axis=1), RATE)
    analysis = analyse(tmp_path / "a.wav", agent="right", speakers=speakers)
    assert (analysis.method, analysis.agent) == ("channels", "Right")
    assert "do not seem to hold different speakers" in analysis.speaker_doubt


def test_a_segment_file_gives_a_mono_recording_its_speakers(analyse, project):
    soundfile.write(path := project.folder / "a.wav", tone(6), RATE)
    lines = ["SPEAKER a 1 0 1 <NA> <NA> Ida <NA> <NA>", "SPEAKER a 1 4 2 <NA> <NA> bot <NA> <NA>"]
    analysis = analyse(path, rttm=project.write("a.rttm", "\n".join(lines)))
    assert (analysis.method, analysis.agent) == ("rttm", "bot")
    assert [str(finding) for finding in analysis.findings] == ["bot answers Ida after 3 s"]
    scores = analyse.entries[0].verdict.scores
    assert (scores["Slow replies"].status, scores["Overlaps"].status) == ("fail", "error")


def test_a_file_for_each_speaker_becomes_a_call_that_can_be_saved_as_a_test(analyse, project):
    channels, placed = planted(*CALL)
    for name, channel in (("17_caller", 0), ("17_agent", 1)):
        soundfile.write(project.folder / f"{name}.wav", channels[:, channel], RATE)
    analysis = analyse(project.folder)
    assert (analysis.agent, analysis.agent_is_guess, len(analyse.entries)) == ("17_agent", False, 1)
    [result] = analyse.folder.load_results()
    assert result.verdict.outcome == "fail"
    [cited] = result.verdict.scores["Slow replies"].evidence
    assert result.record.turns[cited].start == pytest.approx(placed[3][1], abs=0.03)
    made = SourceCall.load(analyse.folder, result.call.id).build_scenario(
        "x", "replay", [], project.folder
    )
    first = decode_audio(project.folder / made["caller"]["lines"][0]["audio"].removeprefix("../"))
    assert first.std() == pytest.approx(line(0).std(), rel=0.1)


def test_bad_files_each_get_a_message_and_the_folder_goes_on(project):
    folder = project.folder / "calls"
    write_call(folder / "bad.wav")
    write_call(folder / "sub/fine.wav", CALL[:3])
    whole = (folder / "bad.wav").read_bytes()
    playlist = b"#EXTM3U\n#EXT-X-TARGETDURATION:9\n#EXTINF:9,\nbad.wav\n#EXT-X-ENDLIST\n"
    for name, content in (
        ("empty.wav", b""), ("text.mp3", b"hello\n" * 99), ("list.m4a", playlist),
        ("stub.wav", whole[:20]), ("half.wav", whole[: len(whole) // 2]),
    ):  # fmt: skip
        (folder / name).write_bytes(content)
    soundfile.write(folder / "silent.wav", np.zeros(RATE), RATE)
    done = voicelab(
        "analyze", "calls", "--no-transcript", "--json", "-o", "r.json", cwd=project.folder
    )
    found = {recording["name"]: recording for recording in json.loads(done.stdout)["recordings"]}
    assert done.returncode == 3
    assert list(found)[:3] == ["bad.wav", "half.wav", "sub/fine.wav"]
    assert "cut off" in found["half.wav"]["warnings"][0]
    for name, cause in (
        ("empty.wav", "is empty"),
        ("text.mp3", "not in a supported audio format"),
        ("list.m4a", "not in a supported audio format"),
        ("stub.wav", "cut off"),
        ("silent.wav", "is silent"),
    ):
        assert cause in found[name]["error"]
    replay = json.loads((project.folder / "r.json").read_bytes())
    assert replay[0]["latency"]["summary"]["slow_responses"] == 2
    assert replay[2]["overlap"]["summary"]["natural_count"] == 0
    alone = voicelab("analyze", "calls/silent.wav", "--no-transcript", cwd=project.folder)
    assert (alone.returncode, len(list(project.folder.glob("runs/*")))) == (2, 1)


def test_a_url_is_downloaded_and_its_query_is_not_stored(analyse, project, serve):
    placed = write_call(project.folder / "web/a.wav")
    base = serve(partial(SimpleHTTPRequestHandler, directory=project.folder / "web"))
    check_planted(analyse(f"{base}/a.wav?signature=hush", f"{base}/gone.wav"), placed)
    assert "404" in analyse.entries[1].verdict.reason
    assert not any(b"hush" in path.read_bytes() for path in analyse.folder.path.rglob("*.*"))


def test_pyannote_ai_gets_the_audio_and_the_upload_url_gets_no_key(
    analyse, tmp_path, serve, monkeypatch
):
    received = {}
    rows = [{"speaker": "A", "start": 0, "end": 2}, {"speaker": "B", "start": 1, "end": 3}]

    class Service(BaseHTTPRequestHandler):
        def do_POST(self):
            body = self.rfile.read(int(self.headers["Content-Length"] or 0))
            received[self.path] = self.headers["Authorization"], body
            answer = {
                "/media/input": {"url": f"{base}/upload"},
                "/diarize": {"jobId": "7", "status": "created"},
                "/jobs/7": {"status": "succeeded", "output": {"diarization": rows}},
            }.get(self.path)
            self.send_response(401 if "wrong" in str(received[self.path][0]) else 200)
            self.send_header("Content-Type", "application/json")
            self.end_headers()
            self.wfile.write(json.dumps(answer).encode())

        do_GET = do_PUT = do_POST

    monkeypatch.setenv("PYANNOTE_API_URL", base := serve(Service))
    soundfile.write(path := tmp_path / "a.wav", planted(*CALL)[0].sum(axis=1), RATE)
    with pytest.raises(VoiceLabError, match="PYANNOTE_API_KEY"):
        analyse(path, diarizer="pyannote")
    monkeypatch.setenv("PYANNOTE_API_KEY", "a-good-key")
    analysis = analyse(path, diarizer="pyannote", speakers=2)
    assert [str(finding) for finding in analysis.findings] == ["B talks over A for 1 s"]
    assert received["/upload"][0] is None
    assert len(decode_audio(received["/upload"][1])) == len(decode_audio(path))
    assert (received["/diarize"][0], json.loads(received["/diarize"][1])["numSpeakers"]) == (
        "Bearer a-good-key",
        2,
    )
    monkeypatch.setenv("PYANNOTE_API_KEY", "a-wrong-key")
    assert analyse(path, diarizer="pyannote") is None
    assert "refused the key" in analyse.folder.info.stopped


SENTENCES = {
    0: "Open Sunday?",
    2: "Order today?",
    3: "Ready at noon.",
    4: "Delivery cost?",
    6: "Left in stock?",
}


def answer_as_audio_judge(request):
    """Recognise the probe sentences by their length, and call any clip over 12 s unnatural."""
    [part] = request["messages"][0]["content"]
    samples = len(decode_audio(base64.b64decode(part["input_audio"]["data"])))
    for number, text in SENTENCES.items():
        if samples == len(decode_audio(RESOURCES_DIR / f"audio/line-{number}.ogg")):
            return text
    if "criterion" in str(request["messages"][1]):
        return json.dumps({"verdict": "fail", "reason": f"Curt for {samples / RATE:.0f} s."})
    verdict = "unnatural" if samples > 12 * RATE else "natural"
    return json.dumps({"verdict": verdict, "reason": f"{samples / RATE:.2f}"})


@pytest.mark.parametrize("provider", ["openai", "mistral"])
def test_the_audio_judge_gets_each_clip(analyse, tmp_path, server, provider):
    write_call(tmp_path / "a.wav")
    judge = server.model("ears", answer_as_audio_judge) | {"model": f"{provider}/ears"}
    analysis = analyse(tmp_path / "a.wav", models={"audio_judge": judge}, criterion="Warm.")
    for finding in analysis.findings:
        start, end = analysis.get_clip_window(finding)
        assert (float(finding.reason), finding.labelled_by) == (
            pytest.approx(end - start, abs=0.01),
            judge["model"],
        )
    assert {finding.label for finding in analysis.findings} == {"natural", "unnatural"}
    assert (
        analyse.entries[0].verdict.scores["Tone"].reason == f"Curt for {analysis.duration:.0f} s."
    )


def test_an_audio_judge_that_ignores_audio_is_rejected(analyse, tmp_path, server):
    write_call(tmp_path / "a.wav")
    deaf = server.model("deaf", '{"verdict": "natural", "reason": "Sounds fine."}')
    with pytest.raises(VoiceLabError, match="it is not receiving audio"):
        analyse(tmp_path / "a.wav", models={"audio_judge": deaf})


def test_real_transcripts_are_scored_by_metrics_that_need_no_audio(project, shared):
    called = {"name": "Looks up", "type": "tool_called", "tool": "get_user_details"}
    metrics = [
        project.file("m.json", "metric", **called),
        project.file("n.json", "metric", **contains("flight")),
    ]
    [path] = (shared / "data/tau-bench").glob("*.json")
    done = voicelab(
        "analyze", path, "--json", *(f"--metric={metric}" for metric in metrics), cwd=project.folder
    )
    calls = json.loads(done.stdout)["transcripts"]["calls"]
    for call, entry in zip(calls, json.loads(path.read_bytes()), strict=True):
        names = [t["function"]["name"] for m in entry["traj"] for t in m.get("tool_calls") or ()]
        assert [made["name"] for made in call["tool_calls"]] == names
        assert call["metrics"]["Looks up"]["value"] == ("get_user_details" in names)
        assert (call["metrics"]["reward"]["value"], call["latencies_ms"]) == (entry["reward"], [])


@pytest.mark.embedded
def test_planted_repeats_are_found_and_no_others(analyse, tmp_path):
    steps = [
        (0, 0, 0.5),
        (1, 3, 0.6),
        (1, 3, 0.7),
        (0, 4, 0.8),
        (1, 5, 0.6),
        (0, 8, 0.5),
        (0, 8, 0.6),
    ]
    placed = write_call(tmp_path / "a.wav", steps)
    found = analyse(tmp_path / "a.wav", transcript=True).findings
    assert [(finding.speaker, finding.words, finding.count) for finding in found] == [
        ("Right", 6, 2),
        ("Left", 7, 2),
    ]
    edges = [at for finding in found for at in (finding.start, finding.end)]
    assert edges == pytest.approx(
        [placed[1][1], placed[2][2], placed[5][1], placed[6][2]], abs=0.03
    )


def test_a_stream_that_sends_nothing_in_a_silence_keeps_its_times(analyse, tmp_path):
    channels, placed = planted(*CALL)
    encode(tmp_path / "whole.webm", channels, "libopus")
    with av.open(tmp_path / "whole.webm") as whole, av.open(tmp_path / "a.webm", "w") as sparse:
        stream = sparse.add_stream_from_template(whole.streams.audio[0])
        for packet in whole.demux():
            at = packet.pts is not None and packet.pts * packet.time_base
            if packet.size and not placed[2][2] + 0.3 < at < placed[3][1] - 0.3:
                packet.stream = stream
                sparse.mux(packet)
    check_planted(analyse(tmp_path / "a.webm"), placed, within=0.06)


@pytest.mark.parametrize("name", ["a.ogg", "a.flac", "a.mp3"])
def test_a_cut_off_file_gets_a_warning(analyse, tmp_path, name):
    write_call(path := tmp_path / name)
    path.write_bytes(path.read_bytes()[: path.stat().st_size // 2])
    assert "cut off" in analyse(path).warnings[0]


def test_an_agent_whose_file_is_silent_fails(analyse, tmp_path):
    soundfile.write(tmp_path / "bot-7-caller.flac", line(0), RATE)
    soundfile.write(tmp_path / "bot-7-agent.wav", np.zeros(RATE), RATE)
    assert analyse(tmp_path).warnings == ["bot-7-agent is silent."]
    assert analyse.entries[0].verdict.reason.startswith("The agent never said anything")


def test_scoring_again_keeps_the_findings_and_no_input_is_replaced(project):
    write_call(project.folder / "a.wav")
    metric = project.file("m.json", "metric", name="In time", type="latency", max_ms=8000)
    flags = ("analyze", "a.wav", "--no-transcript", "--out=r")
    assert voicelab(*flags, "-o", "a.wav", cwd=project.folder).returncode == 2
    assert voicelab(*flags, "--metric", metric, cwd=project.folder).returncode == 0
    [call] = json.loads(voicelab("rescore", "r", "--json", cwd=project.folder).stdout)["calls"]
    assert (call["outcome"], call["metrics"]["In time"]["status"]) == ("fail", "pass")
    assert "already holds a run" in voicelab(*flags, cwd=project.folder).stderr
