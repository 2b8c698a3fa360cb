"""A local Twilio Media Streams agent whose behaviour each test supplies."""

import base64
import io
import json
import threading
from contextlib import contextmanager, suppress

import numpy as np
import soundfile
from websockets import ConnectionClosed
from websockets.sync.server import serve

from tests.support.sound import tone

CLEAR = json.dumps({"event": "clear"})


def media(audio):
    """Return a media message. `audio` is samples at 8 kHz, or the length of a tone in seconds."""
    file = io.BytesIO()
    samples = audio if isinstance(audio, np.ndarray) else tone(audio, rate=8000)
    soundfile.write(file, samples, 8000, "ULAW", format="RAW")
    payload = base64.b64encode(file.getvalue()).decode()
    return json.dumps({"event": "media", "media": {"payload": payload}})


@contextmanager
def phone_bot(answer, *, greet=None, on_speech=None, quiet_ms=300, speech_ms=100):
    """Run the agent, and yield its URL and the list of messages that it receives.

    Each callback is given the socket. `greet` is called when the call starts, `on_speech` after
    the caller has spoken for `speech_ms`, and `answer` after `quiet_ms` of silence follows speech.
    """
    received = []

    def converse(socket):
        quiet_frames, loud_frames = None, 0
        with suppress(ConnectionClosed):
            for message in map(json.loads, socket):
                received.append(message)
                if message["event"] == "start" and greet:
                    greet(socket)
                if message["event"] != "media":
                    continue
                codes = np.frombuffer(base64.b64decode(message["media"]["payload"]), "uint8")
                if (~codes & 0x7F).max() > 40:
                    quiet_frames, loud_frames = 0, loud_frames + 1
                    if on_speech and loud_frames == speech_ms // 20:
                        on_speech(socket)
                elif (
                    quiet_frames is not None
                    and (quiet_frames := quiet_frames + 1) == quiet_ms // 20
                ):
                    loud_frames = 0
                    answer(socket)

    with serve(converse, "127.0.0.1", 0) as server:
        threading.Thread(target=server.serve_forever, daemon=True).start()
        yield f"ws://127.0.0.1:{server.socket.getsockname()[1]}", received
        server.shutdown()
