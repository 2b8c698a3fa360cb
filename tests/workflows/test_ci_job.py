import json
import os
import subprocess
import sys
from pathlib import Path
from types import SimpleNamespace

import pytest
from junitparser import JUnitXml
from ruamel.yaml import YAML

from tests.support.project import contains, model_agent, scenario
from voicelab_gui.core.errors import InputError
from voicelab_gui.workflows.export.suite import export_suite

SERVICES = pytest.mark.parametrize("service", ["github", "gitlab"])
URL = "git+https://example.com/team/voicelab.git@v1"
AWKWARD = '-it\'s "a": #1 ${{ github.token }} $HOME $[[ inputs.x ]] $(touch hit) `touch hit` é\n'

pytestmark = pytest.mark.skipif(os.name == "nt", reason="the jobs' scripts are for Linux")


@pytest.fixture(autouse=True)
def installed_from(monkeypatch):
    """Fake pip's record of where this copy was installed from, which starts as a local folder."""
    origin = {"url": "file:///somewhere", "dir_info": {}}
    distribution = SimpleNamespace(read_text=lambda name: json.dumps(origin))
    fake = SimpleNamespace(distribution=lambda name: distribution, PackageNotFoundError=ImportError)
    monkeypatch.setattr("voicelab_gui.workflows.export.ci_install.metadata", fake)
    return origin.update


@pytest.fixture
def repository(project):
    (project.folder / ".git").mkdir()
    return project


def job_of(exported):
    document = YAML(typ="safe").load(exported.job)
    [job] = document.get("jobs", document).values()
    return job


def scripts_of(exported):
    """Return the job's scripts, up to and including the script that runs the calls."""
    job = job_of(exported)
    if "steps" in job:
        return [step["run"] for step in job["steps"] if "run" in step and "if" not in step]
    return job["before_script"] + job["script"]


def shell(script, project, **variables):
    path = os.pathsep.join([str(Path(sys.executable).parent), os.environ["PATH"]])
    return subprocess.run(
        ["bash", "-e", "-c", script],
        cwd=project.folder,
        env=os.environ | {"PATH": path} | variables,
        capture_output=True,
        text=True,
        check=False,
    )


def install(exported, project, **variables):
    """Run the steps before the calls, with a fake python that prints what pip is asked for."""
    stand_in = 'python() { shift 3; printf "%s" "$@"; }'
    return shell("\n".join([stand_in, *scripts_of(exported)[:-1]]), project, **variables)


@SERVICES
@pytest.mark.parametrize(("word", "status"), [("hello", 0), ("absent", 1)])
def test_the_job_runs_the_export_and_keeps_its_results(repository, service, word, status):
    suite = repository.suite(None, scenario(metrics=[contains(word)]), name=AWKWARD)
    exported = export_suite(suite, repository.folder / AWKWARD / f"{AWKWARD}.json", ci=service)
    command = scripts_of(exported)[-1]
    assert not any(mark in command for mark in ("${{", "$HOME", "$[["))
    done = shell(command, repository)
    assert done.returncode == status, done.stderr
    assert not (repository.folder / "hit").exists()

    job = job_of(exported)
    if service == "github":
        assert job["steps"][-1]["if"] == "${{ always() }}"
        results = repository.folder / job["steps"][-1]["with"]["path"]
        [post] = [step["run"] for step in job["steps"] if step.get("name") == "Post the summary"]
        shell(post, repository, GITHUB_STEP_SUMMARY="posted.md")
        assert (repository.folder / "posted.md").read_bytes() == (
            results / "summary.md"
        ).read_bytes()
    else:
        assert job["artifacts"]["when"] == "always"
        results = repository.folder / job["artifacts"]["paths"][0]
        assert (repository.folder / job["artifacts"]["reports"]["junit"]).is_file()
    assert (results / "run/run.json").is_file()
    assert "| Pass rate" in (results / "summary.md").read_text()
    assert JUnitXml.fromfile(str(results / "junit.xml")).failures == status


def test_the_job_goes_at_the_top_of_the_repository_or_else_beside_the_export(repository, tmp_path):
    suite, top = repository.suite(), repository.folder
    github = export_suite(suite, top / "ci/Night Run.json", ci="github")
    gitlab = export_suite(suite, top / "ci/Night Run.json", ci="gitlab")
    outside = export_suite(suite, tmp_path / "out/ci.json", ci="github")
    assert github.job == top / ".github/workflows/voicelab-night-run.yml"
    assert gitlab.job == top / "voicelab-night-run.gitlab-ci.yml"
    assert outside.job == tmp_path / "out/.github/workflows/voicelab-ci.yml"
    [include] = [note.partition("yml: ")[2] for note in gitlab.notes if "include:" in note]
    assert YAML(typ="safe").load(include) == {"include": [{"local": gitlab.job.name}]}
    assert str(tmp_path) not in github.job.read_text() + gitlab.job.read_text()


def test_on_github_only_the_calls_get_the_keys_and_nothing_may_write(repository):
    suite = repository.suite(model_agent({}), matrix={"models": ["gpt-4o", "github/a"]})
    exported = export_suite(suite, repository.folder / "ci.json", ci="github", install_from=URL)
    [step] = [step for step in job_of(exported)["steps"] if "secrets." in str(step)]
    assert step["run"].startswith("voicelab run")
    assert step["env"] == {
        "GITHUB_API_KEY": "${{ secrets.VOICELAB_GITHUB_API_KEY }}",
        "OPENAI_API_KEY": "${{ secrets.OPENAI_API_KEY }}",
    }
    assert YAML(typ="safe").load(exported.job)["permissions"] == {"contents": "read"}


@SERVICES
@pytest.mark.parametrize("model", ["gpt-4o", "local/smollm2-135m"])
def test_the_extra_and_the_cache_come_only_with_embedded_models(repository, service, model):
    suite = repository.suite(model_agent({"model": model}))
    exported = export_suite(suite, repository.folder / "ci.json", ci=service, install_from=URL)
    embedded, text = model.startswith("local/"), exported.job.read_text()
    extra = "[local]" if embedded else ""
    assert install(exported, repository).stdout == f"voicelab-gui{extra} @ {URL}"
    assert ("VOICELAB_CACHE" in text) == ("cache" in text) == embedded
    assert ("OPENAI_API_KEY" in text) != embedded


@SERVICES
def test_with_no_known_source_the_job_asks_for_one_first(repository, service):
    exported = export_suite(
        repository.suite(model_agent({})), repository.folder / "ci.json", ci=service
    )
    assert any("VOICELAB_SOURCE" in note for note in exported.notes)
    unset = install(exported, repository, VOICELAB_SOURCE="")
    assert (unset.returncode, unset.stdout) == (2, "")
    assert "VOICELAB_SOURCE is not set" in unset.stderr
    by_url = install(exported, repository, VOICELAB_SOURCE=URL)
    assert by_url.stdout == f"voicelab-gui[local] @ {URL}"
    by_name = install(exported, repository, VOICELAB_SOURCE="voicelab")
    assert by_name.stdout == f"{repository.folder}/voicelab[local]"


@pytest.mark.parametrize(
    ("origin", "source"),
    [
        ("https://me:hunter2@example.com/v.git?token=hunter2", "git+https://example.com/v.git"),
        ("https://hunter2@example.com:8443/v.git", "git+https://example.com:8443/v.git"),
        ("ssh://git@example.com/v.git", "git+ssh://git@example.com/v.git"),
    ],
)
def test_the_job_installs_the_commit_that_is_installed_here(
    repository, installed_from, origin, source
):
    installed_from(url=origin, vcs_info={"vcs": "git", "commit_id": "abc123"})
    exported = export_suite(repository.suite(), repository.folder / "ci.json", ci="github")
    assert install(exported, repository).stdout == f"voicelab-gui @ {source}@abc123"
    assert "hunter2" not in exported.job.read_text() + str(exported.notes)


def test_the_variable_can_be_chosen_for_a_source_that_needs_a_login(repository, installed_from):
    installed_from(url="https://example.com/v.git", vcs_info={"vcs": "git", "commit_id": "abc123"})
    suite, out = repository.suite(), repository.folder / "ci.json"
    exported = export_suite(suite, out, ci="gitlab", install_from="VOICELAB_SOURCE")
    assert install(exported, repository, VOICELAB_SOURCE=URL).stdout == f"voicelab-gui @ {URL}"


@pytest.mark.parametrize(
    ("given", "asked_of_pip"),
    [
        ("vendor/it's $HOME", "./vendor/it's $HOME"),
        ("{top}/bot.py", "./bot.py"),
        ("{top}", "./."),
        ("https://example.com/v.git", "voicelab-gui @ git+https://example.com/v.git"),
        (f"voicelab-gui[local] @ {URL}", f"voicelab-gui @ {URL}"),
    ],
)
def test_a_chosen_source_reaches_pip_as_a_path_or_a_url(repository, given, asked_of_pip):
    source, out = given.format(top=repository.folder), repository.folder / "ci.json"
    exported = export_suite(repository.suite(), out, ci="gitlab", install_from=source)
    assert install(exported, repository).stdout == asked_of_pip


@pytest.mark.parametrize(
    ("source", "cause"),
    [
        ("voicelab-gui==0.1", "by name"),
        ("git@example.com:team/v.git", "neither"),
        ("https://[oops/v.git", "not a valid URL"),
        ("git+https://me:hunter2@example.com/v.git", "login or a token"),
        ("https://example.com/v.whl?private_token=hunter2", "login or a token"),
    ],
)
def test_a_bare_name_or_a_secret_is_refused_as_a_source(repository, source, cause):
    out = repository.folder / "ci.json"
    with pytest.raises(InputError, match=cause) as refusal:
        export_suite(repository.suite(), out, ci="github", install_from=source)
    assert "hunter2" not in str(refusal.value) and not out.exists()


@SERVICES
def test_only_the_job_written_for_this_export_is_replaced(repository, service):
    suite, out = repository.suite(), repository.folder / "ci.json"
    job = export_suite(suite, out, ci=service).job
    text = job.read_text()
    job.write_text(text + "# An edit\n")
    export_suite(suite, out, ci=service)
    assert job.read_text() == text

    namesake = repository.folder / "other/ci.json"
    with pytest.raises(InputError, match="nothing was written"):
        export_suite(suite, namesake, ci=service)
    out.unlink()
    job.write_text(mine := text.partition("\n")[2])
    with pytest.raises(InputError, match="nothing was written"):
        export_suite(suite, out, ci=service)
    assert job.read_text() == mine and not out.exists() and not namesake.exists()
