"""The install, run and comment steps of the GitHub Action in action.yml.

This script runs before anything is installed, so it uses only the standard library.
"""

import itertools
import json
import os
import secrets
import subprocess
import sys
import urllib.request
from pathlib import Path
from typing import Any
from urllib.parse import quote

ROOT = Path(__file__).resolve().parent.parent
_MAX_COMMENT_CHARACTERS = 60_000  # GitHub refuses a comment of over 65,536 characters.
_PAGE_SIZE = 100
_NOT_JUDGED = 3


def install() -> int:
    """Install the action's copy of Voice Lab with the chosen extras, and return an exit status."""
    import tomllib

    project = tomllib.loads((ROOT / "pyproject.toml").read_text(encoding="utf-8"))["project"]
    known = project["optional-dependencies"]
    extras = _get_input("EXTRAS").replace(",", " ").split()
    if unknown := [extra for extra in extras if extra not in known]:
        print(f"::error::There is no extra {unknown[0]!r}. Choose from {', '.join(known)}.")
        return 2
    requirement = f"{ROOT}[{','.join(extras)}]" if extras else str(ROOT)
    return subprocess.call([sys.executable, "-m", "pip", "install", requirement])


def run() -> int:
    """Run the suite, add its summary to the job, and return the run's exit status."""
    if not (suite := _get_input("SUITE")):
        print("::error::Name the file to run in the action's input `suite`.")
        return 2
    summary = _get_summary_path()
    summary.parent.mkdir(parents=True, exist_ok=True)
    summary.unlink(missing_ok=True)
    command = [sys.executable, "-P", "-m", "voicelab_gui", "run", f"--markdown={summary}"]
    command += [f"--out={summary.with_name('run')}", f"--junit={summary.with_name('junit.xml')}"]
    command += filter(None, map(str.strip, _get_input("ARGUMENTS").splitlines()))

    # The log quotes the agent, so GitHub's runner is told not to read workflow commands from it.
    resume_token = secrets.token_hex()
    print(f"::stop-commands::{resume_token}", flush=True)
    status = subprocess.call([*command, "--", suite], stderr=subprocess.STDOUT)
    print(f"\n::{resume_token}::", flush=True)

    if not summary.exists():
        # Every run that makes calls writes a summary, so status 0 without a summary is not a pass.
        status = status if status or "--dry-run" in command else _NOT_JUDGED
        text = f"### Voice Lab gave no result\n\nIt ended with status {status}. The log says why.\n"
        summary.write_text(text, encoding="utf-8")
    _append_to_github_file("GITHUB_STEP_SUMMARY", summary.read_text(encoding="utf-8"))
    _append_to_github_file("GITHUB_OUTPUT", f"status={status}")
    return status


def comment() -> int:
    """Post the summary on the pull request, or update the earlier comment with the same name.

    A failure to comment is only a warning, so the exit status is always 0.
    """
    marker = f"<!-- voicelab: {quote(_get_input('NAME'), safe='').replace('-', '%2D')} -->"
    summary = _get_summary_path().read_text(encoding="utf-8")[:_MAX_COMMENT_CHARACTERS]
    job = "{GITHUB_SERVER_URL}/{GITHUB_REPOSITORY}/actions/runs/{GITHUB_RUN_ID}".format(
        **os.environ
    )
    body = {"body": f"{marker}\n{summary}\n\n[The calls are in this job's artefact.]({job})\n"}
    thread = f"issues/{int(_get_input('PULL_REQUEST'))}/comments"
    try:
        if earlier := _find_earlier_comment(thread, marker):
            _call_github("PATCH", f"issues/comments/{earlier}", body)
        else:
            _call_github("POST", thread, body)
    except OSError as error:
        print(
            f"::warning::The summary could not be posted on the pull request ({error}), but it is "
            "on the job's page. Commenting needs the `pull-requests: write` permission, which a "
            "pull request from a fork never has."
        )
    return 0


def _find_earlier_comment(thread: str, marker: str) -> int | None:
    """Return the id of the bot's comment that starts with `marker`, or None if there is none."""
    for page in itertools.count(1):
        comments = _call_github("GET", f"{thread}?per_page={_PAGE_SIZE}&page={page}")
        for posted in comments:
            # A person may have pasted the marker, and their comment must not be overwritten.
            if posted["body"].startswith(marker) and (posted["user"] or {}).get("type") == "Bot":
                return int(posted["id"])
        if len(comments) < _PAGE_SIZE:
            break
    return None


def _call_github(method: str, path: str, body: dict[str, str] | None = None) -> Any:
    request = urllib.request.Request(
        f"{os.environ['GITHUB_API_URL']}/repos/{os.environ['GITHUB_REPOSITORY']}/{path}",
        json.dumps(body).encode() if body else None,
        {"Accept": "application/vnd.github+json", "Content-Type": "application/json"},
        method=method,
    )
    request.add_unredirected_header("Authorization", f"Bearer {_get_input('TOKEN')}")
    with urllib.request.urlopen(request, timeout=30) as response:
        return json.load(response)


def _get_input(name: str) -> str:
    return os.environ.get(f"ACTION_{name}", "").strip()


def _get_summary_path() -> Path:
    return Path(_get_input("RESULTS"), "summary.md")


def _append_to_github_file(variable: str, text: str) -> None:
    with Path(os.environ[variable]).open("a", encoding="utf-8") as file:
        print(text, file=file)


if __name__ == "__main__":
    if sys.version_info < (3, 11):  # noqa: UP036  An older Python may run this script.
        sys.exit("::error::Voice Lab needs Python 3.11 or later. Add actions/setup-python first.")
    sys.exit({"install": install, "run": run, "comment": comment}[sys.argv[1]]())
