import json
import os
import threading
from http.server import BaseHTTPRequestHandler, ThreadingHTTPServer

import pytest
from openai.types import Batch
from openai.types.batch_create_params import BatchCreateParams
from pydantic import TypeAdapter

from tests.support.project import judge, scenario, script
from voicelab_gui.core.errors import InputError
from voicelab_gui.workflows.results.merge import merge_shards


class Batches(BaseHTTPRequestHandler):
    """A stand-in for OpenAI's and Anthropic's batch interfaces."""

    def log_message(self, *arguments):
        pass

    def do_POST(self):
        body, state = self.rfile.read(int(self.headers["Content-Length"])), self.server
        if self.path == "/v1/files":
            state.file = [json.loads(line) for line in body.splitlines() if line.startswith(b"{")]
            return self.send({"id": "file"})
        if self.path == "/v1/batches":
            TypeAdapter(BatchCreateParams).validate_json(body)
        state.sent.append(json.loads(body).get("requests") or state.file)
        return self.send({"id": str(len(state.sent) - 1)})

    def do_GET(self):
        status = self.server.status
        if status == "busy":
            self.server.status = "completed"
            return self.send_error(503)
        match self.path.split("/")[2:]:
            case ["batches", n]:
                known = {"object": "batch", "completion_window": "24h", "created_at": 0}
                batch = Batch(
                    id=n, endpoint="", input_file_id="", status=status, output_file_id=n, **known
                )
                self.send(batch.model_dump())
            case ["messages", "batches", n]:
                self.send({"processing_status": status if status == "in_progress" else "ended"})
            case ["files", n, "content"] | ["messages", "batches", n, "results"]:
                self.send(*map(answer, self.server.sent[int(n)][status == "expired" :]))
        return None

    def send(self, *documents):
        self.send_response(200)
        self.end_headers()
        self.wfile.write("\n".join(map(json.dumps, documents)).encode())


def answer(request):
    verdict = "fail" if "Go away" in json.dumps(request) else "pass"
    text = json.dumps({"reason": "So it is.", "evidence": [1], "verdict": verdict})
    if "body" in request:
        usage = {"prompt_tokens": 1000, "completion_tokens": 0}
        body = {"choices": [{"message": {"content": text}}], "usage": usage}
        return {"custom_id": request["custom_id"], "response": {"status_code": 200, "body": body}}
    usage = {"input_tokens": 1000, "output_tokens": 0}
    message = {"content": [{"type": "text", "text": text}], "usage": usage}
    return {"custom_id": request["custom_id"], "result": {"type": "succeeded", "message": message}}


@pytest.fixture
def batches():
    with ThreadingHTTPServer(("127.0.0.1", 0), Batches) as server:
        server.sent, server.status = [], "in_progress"
        threading.Thread(target=server.serve_forever, args=(0.02,), daemon=True).start()
        yield server
        server.shutdown()


def judged_by(model, project, desk, batches):
    os.environ["JUDGE_KEY"] = "sk-not-a-real-key"
    address = f"http://127.0.0.1:{batches.server_port}/v1"
    return project.suite(
        desk.agent(),
        *(scenario(line, caller=script(line), metrics=[judge()]) for line in ("Hi", "Go away")),
        models={"judge": {"model": model, "api_base": address, "api_key_env": "JUDGE_KEY"}},
    )


@pytest.mark.parametrize(
    ("model", "list_usd"), [("openai/gpt-4o", 0.0025), ("anthropic/claude-haiku-4-5", 0.001)]
)
def test_a_later_process_collects_the_batch_at_half_price(project, desk, batches, model, list_usd):
    suite = judged_by(model, project, desk, batches)

    waiting = project.run(suite, batch_judging=True)
    assert waiting["counts"]["error"] == waiting["unfinished"] == 2
    assert project.run(suite, resume=True)["unfinished"] == 2
    batches.status = "completed"
    summary = project.run(suite, resume=True)

    assert [call["outcome"] for call in summary["calls"]] == ["pass", "fail"]
    assert [call["cost_usd"] for call in summary["calls"]] == [pytest.approx(list_usd / 2)] * 2
    assert len(batches.sent) == 1 and len(desk.requests) == 2 and not summary["unfinished"]


def test_only_the_requests_that_ran_out_of_time_are_sent_again(project, desk, batches, monkeypatch):
    monkeypatch.setattr("voicelab_gui.runner.execution.batch_judging.POLL_INTERVAL_S", 0.01)
    batches.status = "expired"

    def recover(update):
        if len(batches.sent) == 2:
            batches.status = "completed"

    suite = judged_by("openai/gpt-4o", project, desk, batches)
    summary = project.run(suite, recover, batch_judging=True, wait=True)

    assert [len(requests) for requests in batches.sent] == [2, 1] and summary["counts"][
        "error"
    ] == 0


def test_a_batch_that_is_refused_keeps_the_calls_and_is_sent_again(project, desk, batches):
    suite = judged_by("openai/gpt-4o", project, desk, batches)
    project.run(suite, batch_judging=True)
    batches.status = "failed"

    assert "--no-batch" in project.run(suite, resume=True)["stopped"]
    assert project.run(suite, resume=True)["unfinished"] == 2
    assert len(batches.sent) == 2 and len(desk.requests) == 2


def test_a_judge_without_batches_is_refused_before_any_call(project):
    with pytest.raises(InputError, match="cannot send a batch to the judge"):
        project.run(project.suite(), batch_judging=True)


def test_waiting_outlasts_a_busy_provider_and_a_budget_warns_that_it_omits_the_batch(
    project, desk, batches, monkeypatch
):
    monkeypatch.setattr("voicelab_gui.runner.execution.batch_judging.POLL_INTERVAL_S", 0.01)
    batches.status = "busy"
    suite = judged_by("openai/gpt-4o", project, desk, batches)
    summary = project.run(suite, batch_judging=True, wait=True, budget_usd=1)
    assert summary["counts"]["error"] == 0 and "budget does not include it" in json.dumps(summary)


def test_a_merged_run_collects_what_its_shards_sent(project, desk, batches):
    suite, parts = judged_by("openai/gpt-4o", project, desk, batches), project.folder / "parts"
    for part in (1, 2):
        project.run(suite, batch_judging=True, shard=(part, 2), out=parts / str(part))
    batches.status = "completed"
    summary = project.run(merge_shards([parts], project.folder / "whole").path, resume=True)
    assert summary["counts"]["error"] == 0 and len(batches.sent) == 2
