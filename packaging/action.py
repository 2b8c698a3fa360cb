"""The steps of action.yml. It runs before anything is installed, on the standard library alone."""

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
_LONGEST_COMMENT = 60_000  # GitHub refuses one of over 65,536 characters.
_PAGE = 100
_NOT_JUDGED = 3


def install() -> int:
    import tomllib

    project = tomllib.loads((ROOT / "pyproject.toml").read_text(encoding="utf-8"))["project"]
    known, extras = project["optional-dependencies"], _input("EXTRAS").replace(",", " ").split()
    if unknown := [extra for extra in extras if extra not in known]:
        print(f"::error::There is no extra {unknown[0]!r}. Choose from {', '.join(known)}.")
        return 2
    requirement = f"{ROOT}[{','.join(extras)}]" if extras else str(ROOT)
    return subprocess.call([sys.executable, "-m", "pip", "install", requirement])


def run() -> int:
    if not (suite := _input("SUITE")):
        print("::error::Name the file to run in the action's input `suite`.")
        return 2
    summary = _summary_file()
    summary.parent.mkdir(parents=True, exist_ok=True)
    summary.unlink(missing_ok=True)
    command = [sys.executable, "-P", "-m", "voicelab_gui", "run", f"--markdown={summary}"]
    command += [f"--out={summary.with_name('run')}", f"--junit={summary.with_name('junit.xml')}"]
    command += filter(None, map(str.strip, _input("ARGUMENTS").splitlines()))

    # The log quotes the agent, whose words the runner must not take for commands.
    resume = secrets.token_hex()
    print(f"::stop-commands::{resume}", flush=True)
    status = subprocess.call([*command, "--", suite], stderr=subprocess.STDOUT)
    print(f"\n::{resume}::", flush=True)

    if not summary.exists():
        # A run that made calls writes its summary, so without one a status of 0 is no pass.
        status = status if status or "--dry-run" in command else _NOT_JUDGED
        text = f"### Voice Lab gave no result\n\nIt ended with status {status}. The log says why.\n"
        summary.write_text(text, encoding="utf-8")
    _append("GITHUB_STEP_SUMMARY", summary.read_text(encoding="utf-8"))
    _append("GITHUB_OUTPUT", f"status={status}")
    return status


def comment() -> int:
    """One comment for each name, rewritten by every push. Its failure changes no verdict."""
    marker = f"<!-- voicelab: {quote(_input('NAME'), safe='').replace('-', '%2D')} -->"
    summary = _summary_file().read_text(encoding="utf-8")[:_LONGEST_COMMENT]
    job = "{GITHUB_SERVER_URL}/{GITHUB_REPOSITORY}/actions/runs/{GITHUB_RUN_ID}".format(
        **os.environ
    )
    body = {"body": f"{marker}\n{summary}\n\n[The calls are in this job's artefact.]({job})\n"}
    thread = f"issues/{int(_input('PULL_REQUEST'))}/comments"
    try:
        if earlier := _own_comment(thread, marker):
            _github("PATCH", f"issues/comments/{earlier}", body)
        else:
            _github("POST", thread, body)
    except OSError as error:
        print(
            f"::warning::The summary is on the job, but not on the pull request ({error}). "
            "A comment needs `pull-requests: write`, which a pull request from a fork never has."
        )
    return 0


def _own_comment(thread: str, marker: str) -> int | None:
    for page in itertools.count(1):
        comments = _github("GET", f"{thread}?per_page={_PAGE}&page={page}")
        for each in comments:
            # A person may have pasted the marker, and their words are not ours to replace.
            if each["body"].startswith(marker) and (each["user"] or {}).get("type") == "Bot":
                return int(each["id"])
        if len(comments) < _PAGE:
            break
    return None


def _github(method: str, path: str, body: dict[str, str] | None = None) -> Any:
    request = urllib.request.Request(
        f"{os.environ['GITHUB_API_URL']}/repos/{os.environ['GITHUB_REPOSITORY']}/{path}",
        json.dumps(body).encode() if body else None,
        {"Accept": "application/vnd.github+json", "Content-Type": "application/json"},
        method=method,
    )
    request.add_unredirected_header("Authorization", f"Bearer {_input('TOKEN')}")
    with urllib.request.urlopen(request, timeout=30) as response:
        return json.load(response)


def _input(name: str) -> str:
    return os.environ.get(f"ACTION_{name}", "").strip()


def _summary_file() -> Path:
    return Path(_input("RESULTS"), "summary.md")


def _append(variable: str, text: str) -> None:
    with Path(os.environ[variable]).open("a", encoding="utf-8") as file:
        print(text, file=file)


if __name__ == "__main__":
    if sys.version_info < (3, 11):  # noqa: UP036  This is what tells an older Python so.
        sys.exit("::error::Voice Lab needs Python 3.11 or later. Add actions/setup-python first.")
    sys.exit({"install": install, "run": run, "comment": comment}[sys.argv[1]]())
