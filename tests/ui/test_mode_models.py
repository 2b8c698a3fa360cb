"""Tests of the models behind Results, Review and Intents, with no window."""

import asyncio

import pytest

from tests.support.judged import judged_run
from tests.support.stored import desk_run
from voicelab_gui.core.errors import InputError
from voicelab_gui.intents.set_files import IntentSetFile, load_set
from voicelab_gui.ui.intents.intents_model import IntentsModel
from voicelab_gui.ui.intents.set_document import IntentSetDocument
from voicelab_gui.ui.results.results_model import ResultsModel
from voicelab_gui.ui.review.review_model import LabellingQueue, ReviewModel


def test_results_announces_runs_only_when_they_change(project):
    path = desk_run(project, lines=("apples",)).path
    model, announced = ResultsModel(project.folder), []
    model.runs_changed.add(lambda: announced.append(list(model.runs)))
    for _ in range(2):
        assert asyncio.run(model.refresh()) == []
    assert announced == [[path]]
    run = model.runs[path]
    model.rename(run, "Monday")
    model.toggle_baseline(run)
    assert (model.get_name(run), model.baseline) == ("Monday", run)
    model.toggle_baseline(run)
    assert model.baseline is None


def test_a_run_in_an_added_folder_can_be_unlisted_but_not_deleted(project, tmp_path):
    path = desk_run(project, lines=("apples",)).path
    (other_project := tmp_path / "other").mkdir()
    model = ResultsModel(other_project)
    with pytest.raises(InputError, match="No runs were found in"):
        asyncio.run(model.add_folder(other_project))
    assert asyncio.run(model.add_folder(path.parent)) == [path]
    asyncio.run(model.refresh())
    assert not model.can_delete(model.runs[path])
    model.remove_added_folder(model.runs[path])
    asyncio.run(model.refresh())
    assert not model.runs and path.exists()


def test_a_labelled_call_stays_in_its_queue_but_not_in_the_next(project, server):
    judged_run(project, server, 2)
    model = ReviewModel(project.folder)
    asyncio.run(model.refresh())
    queue = LabellingQueue(model.selected)
    queue.label_current_call("fail", " Rude. ")
    queue.move(5)
    assert queue.current_call is None
    queue.move(-5)
    assert queue.current_call.label.why == "Rude."
    asyncio.run(model.refresh())
    assert len(LabellingQueue(model.selected).calls) == 1


def test_a_test_set_that_changed_on_disk_is_saved_as_a_copy(project):
    path = IntentsModel(project.folder).create_set("Bank")
    document = IntentSetDocument(project.folder)
    document.load(IntentSetFile(path))
    document.paste("Intent\tText\ngreeting\thello\n")
    document.save()
    assert document.path == path

    document.set_text(1, "a slip")
    document.undo()
    document.set_tags(0, "short")
    path.write_text(on_disk := path.read_text("utf-8") + "\n# Edited elsewhere.\n", "utf-8")
    assert not document.is_outdated  # Reading the file again would lose the new tag.
    document.save()
    assert document.path != path and path.read_text("utf-8") == on_disk
    [utterance] = load_set(document.path).utterances
    assert (utterance.text, list(utterance.tags)) == ("hello", ["short"])
