"""Judges a run's calls in batches, whose ids are kept so that a later process can collect them."""

import asyncio
import hashlib
import json
from collections.abc import Iterator, Sequence
from contextlib import suppress
from functools import partial

from pydantic import BaseModel, ValidationError

from voicelab_gui.config.models.call_plan import CallPlan
from voicelab_gui.config.models.suite import Suite
from voicelab_gui.core.errors import CallFaultError, RunFaultError
from voicelab_gui.evaluation.evaluator import EvaluatorContext
from voicelab_gui.providers import batch
from voicelab_gui.providers.base import BatchPendingError, ChatRequest, UsageMeter
from voicelab_gui.providers.pool import ModelPool
from voicelab_gui.runner.execution.single_call import score_call
from voicelab_gui.runner.updates import CallScored, Notice, ProgressUpdate, UpdateHandler
from voicelab_gui.store.run_folder import RunFolder
from voicelab_gui.util.files import write_atomically
from voicelab_gui.util.text import format_count
from voicelab_gui.util.threads import run_in_thread

POLL_INTERVAL_S = 30
_MOST_UNANSWERED = 20


class _Sent(BaseModel, defer_build=True):
    """The contents of `batches.json`: the names of the requests in each batch, by its id."""

    version: int = 1
    batches: dict[str, list[str]] = {}


class BatchJudging:
    """Does nothing for a suite that does not ask for it. Making one raises InputError."""

    def __init__(self, suite: Suite, plans: Sequence[CallPlan], watcher: UpdateHandler) -> None:
        self._suite, self._plans, self._watcher = suite, plans, watcher
        self._service = (
            batch.create_batch_service(suite.models.judge) if suite.batch_judging else None
        )
        self._pool = ModelPool(prompts=suite.prompts, limits=suite.limits)
        self._answers: dict[str, batch.BatchAnswer] = {}
        self._collected: set[str] = set()
        self._wanted: dict[str, ChatRequest] = {}
        self._unanswered = 0

    async def check(self) -> None:
        if self._service:
            await run_in_thread(partial(self._pool.check, [self._suite.models.judge]))
            if self._suite.budget_usd:
                late = "A batch is priced after the calls are made, so the budget leaves it out."
                self._watcher(Notice(text=late))

    def is_awaiting_scores(self, run: RunFolder, plan: CallPlan) -> bool:
        """Whether scores are all that the call lacks."""
        if not self._service or not (
            verdict := (folder := run.call_folder(plan.id)).load_verdict()
        ):
            return False
        is_held = folder.load_complete_record() and not run.has_retry_left(plan.id, verdict)
        return bool(is_held) and verdict.is_awaited

    async def judge(self, run: RunFolder, wait_until: asyncio.Event | None) -> None:
        """Collects what is ready and sends what is not on its way. Raises RunFaultError."""
        while self._service and (
            awaited := await self._round(self._service, run, bool(wait_until))
        ):
            self._watcher(
                ProgressUpdate(
                    text=f"The judge's batch has {format_count(awaited, 'request')} left"
                )
            )
            if not wait_until:
                return
            with suppress(TimeoutError):
                await asyncio.wait_for(wait_until.wait(), POLL_INTERVAL_S)
                return

    async def _round(self, service: batch.BatchService, run: RunFolder, is_waiting: bool) -> int:
        if not (plans := [plan for plan in self._plans if self.is_awaiting_scores(run, plan)]):
            return 0
        sent = _read(run)
        for batch_id in sent.batches.keys() - self._collected:
            try:
                answers = await service.collect(batch_id)
            except batch.BatchRefusedError:
                del sent.batches[batch_id]
                _write(run, sent)
                raise
            except batch.BatchBusyError:
                self._unanswered += 1
                if not is_waiting or self._unanswered > _MOST_UNANSWERED:
                    raise
                continue
            self._unanswered = 0
            if answers is not None:
                self._answers |= answers
                self._collected.add(batch_id)
        self._wanted = {}
        for plan in plans:
            await self._score(run, plan)
        going_on = (names for each, names in sent.batches.items() if each not in self._collected)
        on_their_way = {name for names in going_on for name in names}
        unsent = {name: each for name, each in self._wanted.items() if name not in on_their_way}
        for part in _parts(unsent):
            sent.batches[await service.submit(part)] = list(part)
            _write(run, sent)
        return len(self._wanted)

    async def _score(self, run: RunFolder, plan: CallPlan) -> None:
        folder = run.call_folder(plan.id)
        place = folder.path.relative_to(run.path).as_posix()
        bench = EvaluatorContext(plan.models, self._pool, batch=partial(self._answer, place))
        await score_call(
            plan,
            folder,
            folder.load_record(),
            bench,
            lambda verdict: self._watcher(CallScored(call_id=plan.id, verdict=verdict)),
        )

    def _answer(self, call: str, requests: Sequence[ChatRequest], meter: UsageMeter) -> list[str]:
        named = {_name(call, number, each): each for number, each in enumerate(requests)}
        if missing := named.keys() - self._answers.keys():
            self._wanted |= {name: each for name, each in named.items() if name in missing}
            raise BatchPendingError
        answers = [self._answers[name] for name in named]
        for answer in answers:
            if answer.error or not answer.usage:
                raise CallFaultError(f"The judge's batch refused this request: {answer.error}")
            meter.on_usage(answer.usage)
        return [answer.text for answer in answers]


def merge_batch_ids(shards: Sequence[RunFolder], whole: RunFolder) -> None:
    """So that the merged run collects what its shards sent, and pays for nothing twice."""
    batches = {each: names for shard in shards for each, names in _read(shard).batches.items()}
    if batches:
        _write(whole, _Sent(batches=batches))


def _name(call: str, number: int, request: ChatRequest) -> str:
    """The same in every process, and of the letters and length that providers take."""
    return hashlib.sha256(json.dumps([call, number, request.messages]).encode()).hexdigest()[:32]


def _parts(requests: dict[str, ChatRequest]) -> Iterator[dict[str, ChatRequest]]:
    part: dict[str, ChatRequest] = {}
    size = 0
    for name, request in requests.items():
        part[name], size = request, size + len(json.dumps(request.messages))
        if len(part) == batch.MAX_BATCH_REQUESTS or size > batch.MAX_BATCH_BYTES:
            yield part
            part, size = {}, 0
    if part:
        yield part


def _read(run: RunFolder) -> _Sent:
    try:
        return _Sent.model_validate_json((path := run.path / "batches.json").read_bytes())
    except FileNotFoundError:
        return _Sent()
    except (OSError, ValidationError):
        raise RunFaultError(f"{path} is damaged. Delete it to send the requests again.") from None


def _write(run: RunFolder, sent: _Sent) -> None:
    write_atomically(run.path / "batches.json", sent.model_dump_json() + "\n")
