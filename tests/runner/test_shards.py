import json
import shutil

import pytest

from tests.support.desk import cases, outcomes
from tests.support.project import voicelab
from voicelab_gui.cli.main import execute
from voicelab_gui.core.errors import InputError
from voicelab_gui.workflows.results.merge import merge_shards


@pytest.fixture
def shards(project, desk):
    suite = project.suite(desk.agent(), *cases(5, every_nth_fails=4), repeats=2, min_pass_rate=0.5)
    folders = [project.folder / "shards" / str(part) for part in (1, 2, 3)]
    for part, folder in enumerate(folders, 1):
        project.run(suite, shard=(part, 3), out=folder)
    return folders


def test_merged_shards_are_the_whole_run_and_its_gate_decides(project, desk, shards):
    assert set(desk.begun().values()) == {2}

    done = voicelab(
        "merge", "shards", "--out", "whole", "--json", "--junit", "j.xml", cwd=project.folder
    )

    merged, whole = json.loads(done.stdout), project.run(project.folder / "suite.json")
    assert done.returncode == 0 and (project.folder / "j.xml").exists()
    assert outcomes(merged) == outcomes(whole)
    assert merged["statistics"] == json.loads(json.dumps(whole["statistics"]))


def test_what_a_shard_lacks_is_an_error_until_the_merged_run_is_resumed(project, desk, shards):
    shutil.rmtree(next(shards[1].glob("calls/*")))

    whole = merge_shards(shards, project.folder / "whole")

    assert whole.info.counts["error"] == whole.info.unfinished == 1
    assert project.run(whole.path, resume=True)["counts"]["error"] == 0
    assert desk.begun().total() == 11


def test_shards_that_are_not_one_whole_run_are_refused(project, shards):
    out, other = project.folder / "whole", project.folder / "other"
    project.run(project.folder / "suite.json", shard=(3, 3), out=other, repeats=3)
    project.run(project.folder / "suite.json", out=project.folder / "plain")

    for folders, cause in [
        (shards[::2], "Shard 2/3 is missing"),
        ([*shards, other], "both shard 3/3"),
        ([*shards[:2], other], 'differ in: "repeats"'),
        ([project.folder / "plain"], "is not a run made with --shard"),
    ]:
        with pytest.raises(InputError, match=cause):
            merge_shards(folders, out)
    assert not out.exists()


@pytest.mark.parametrize("shard", ["0/2", "3/2", "2", "a/b", "", "1/9"])
def test_an_invalid_shard_is_bad_usage(project, capsys, shard):
    assert execute(["run", str(project.suite()), "--shard", shard]) == 2
    assert "shard" in capsys.readouterr().err
