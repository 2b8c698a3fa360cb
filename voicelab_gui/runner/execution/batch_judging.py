"""Judges a run's calls through a provider's batch interface.

The batch ids are stored in the run's folder, so that a later process can collect the answers.
"""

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
_MAX_FAILED_POLLS = 20


class _SentBatches(BaseModel, defer_build=True):
    """The contents of `batches.json`, which maps each batch id to the names of its requests."""

    version: int = 1
    batches: dict[str, list[str]] = {}


class BatchJudging:
    """Sends a run's judge requests in batches, and scores the calls with the answers.

    It does nothing unless the suite turns on batch judging. The constructor raises InputError if
    the judge's provider has no batch interface.
    """

    def __init__(self, suite: Suite, plans: Sequence[CallPlan], on_update: UpdateHandler) -> None:
        self._suite, self._plans, self._on_update = suite, plans, on_update
        self._service = (
            batch.create_batch_service(suite.models.judge) if suite.batch_judging else None
        )
        self._pool = ModelPool(prompts=suite.prompts, limits=suite.limits)
        self._answers: dict[str, batch.BatchAnswer] = {}
        self._collected: set[str] = set()
        self._pending_requests: dict[str, ChatRequest] = {}
        self._failed_polls = 0

    async def check(self) -> None:
        """Check that the judge model can be used, before the run makes any call.

        If the suite has a budget, also warn that the budget does not include batch judging.
        """
        if self._service:
            await run_in_thread(partial(self._pool.check, [self._suite.models.judge]))
            if self._suite.budget_usd:
                text = (
                    "The cost of batch judging is known only after the calls have been made, "
                    "so the budget does not include it."
                )
                self._on_update(Notice(text=text))

    def is_awaiting_scores(self, run: RunFolder, plan: CallPlan) -> bool:
        """Whether a call has ended, and lacks only the judge's answers from the batch API."""
        if not self._service:
            return False
        folder = run.call_folder(plan.id)
        if not (verdict := folder.load_verdict()):
            return False
        is_complete = folder.load_complete_record() and not run.has_retry_left(plan.id, verdict)
        return bool(is_complete) and verdict.is_awaited

    async def judge(self, run: RunFolder, stop_waiting: asyncio.Event | None) -> None:
        """Fetch the judge's finished answers from the batch API, and submit any unsent requests.

        By default this does not wait for answers. If `stop_waiting`, an asyncio.Event, is given, it
        polls until every answer has arrived or the event is set. Raises RunFaultError if the
        provider refuses a batch or cannot be reached.
        """
        while self._service and (
            pending_count := await self._collect_and_submit(self._service, run, bool(stop_waiting))
        ):
            text = f"The judge's batch has {format_count(pending_count, 'request')} left"
            self._on_update(ProgressUpdate(text=text))
            if not stop_waiting:
                return
            with suppress(TimeoutError):
                await asyncio.wait_for(stop_waiting.wait(), POLL_INTERVAL_S)
                return

    async def _collect_and_submit(
        self, service: batch.BatchService, run: RunFolder, is_waiting: bool
    ) -> int:
        """Fetch finished batches, score calls with their answers, and submit any unsent requests.

        Returns the number of judge requests that are still unanswered.
        """
        if not (plans := [plan for plan in self._plans if self.is_awaiting_scores(run, plan)]):
            return 0
        sent = _load_sent_batches(run)
        for batch_id in sent.batches.keys() - self._collected:
            try:
                answers = await service.collect(batch_id)
            except batch.BatchRefusedError:
                del sent.batches[batch_id]
                _save_sent_batches(run, sent)
                raise
            except batch.BatchBusyError:
                self._failed_polls += 1
                if not is_waiting or self._failed_polls > _MAX_FAILED_POLLS:
                    raise
                continue
            self._failed_polls = 0
            if answers is not None:
                self._answers |= answers
                self._collected.add(batch_id)
        self._pending_requests = {}
        for plan in plans:
            await self._score(run, plan)
        open_batches = sent.batches.keys() - self._collected
        submitted = {name for batch_id in open_batches for name in sent.batches[batch_id]}
        unsent = {
            name: request
            for name, request in self._pending_requests.items()
            if name not in submitted
        }
        for part in _split_into_batches(unsent):
            sent.batches[await service.submit(part)] = list(part)
            _save_sent_batches(run, sent)
        return len(self._pending_requests)

    async def _score(self, run: RunFolder, plan: CallPlan) -> None:
        folder = run.call_folder(plan.id)
        call_path = folder.path.relative_to(run.path).as_posix()
        context = EvaluatorContext(
            plan.models, self._pool, batch=partial(self._look_up_answers, call_path)
        )
        await score_call(
            plan,
            folder,
            folder.load_record(),
            context,
            lambda verdict: self._on_update(CallScored(call_id=plan.id, verdict=verdict)),
        )

    def _look_up_answers(
        self, call_path: str, requests: Sequence[ChatRequest], meter: UsageMeter
    ) -> list[str]:
        """Return the judge's answers to a metric's requests, from the batches fetched so far.

        If an answer is missing, its request is queued for the next batch and BatchPendingError is
        raised.
        """
        named = {
            _make_request_name(call_path, number, request): request
            for number, request in enumerate(requests)
        }
        if missing := named.keys() - self._answers.keys():
            self._pending_requests |= {
                name: request for name, request in named.items() if name in missing
            }
            raise BatchPendingError
        answers = [self._answers[name] for name in named]
        for answer in answers:
            if answer.error or not answer.usage:
                raise CallFaultError(
                    f"The provider's batch API refused this judge request: {answer.error}"
                )
            meter.on_usage(answer.usage)
        return [answer.text for answer in answers]


def merge_batch_ids(shards: Sequence[RunFolder], merged: RunFolder) -> None:
    """Copy the ids of submitted judge batches from the parts of a split run to the merged run.

    The merged run can then fetch those batches from the provider, so that no request is paid for
    twice.
    """
    batches = {
        batch_id: names
        for shard in shards
        for batch_id, names in _load_sent_batches(shard).batches.items()
    }
    if batches:
        _save_sent_batches(merged, _SentBatches(batches=batches))


def _make_request_name(call_path: str, number: int, request: ChatRequest) -> str:
    """Return a request id that is the same in every process, in a form that providers accept."""
    return hashlib.sha256(json.dumps([call_path, number, request.messages]).encode()).hexdigest()[
        :32
    ]


def _split_into_batches(requests: dict[str, ChatRequest]) -> Iterator[dict[str, ChatRequest]]:
    part: dict[str, ChatRequest] = {}
    size = 0
    for name, request in requests.items():
        part[name] = request
        size += len(json.dumps(request.messages))
        if len(part) == batch.MAX_BATCH_REQUESTS or size > batch.MAX_BATCH_BYTES:
            yield part
            part, size = {}, 0
    if part:
        yield part


def _load_sent_batches(run: RunFolder) -> _SentBatches:
    try:
        return _SentBatches.model_validate_json((path := run.path / "batches.json").read_bytes())
    except FileNotFoundError:
        return _SentBatches()
    except (OSError, ValidationError):
        raise RunFaultError(f"{path} is damaged. Delete it to send the requests again.") from None


def _save_sent_batches(run: RunFolder, sent: _SentBatches) -> None:
    write_atomically(run.path / "batches.json", sent.model_dump_json() + "\n")
