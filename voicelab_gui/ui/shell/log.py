"""What has gone wrong since Voice Lab started, fit to be pasted into a bug report.

It is kept in memory only. Keys are taken out as a line comes in, and again as it is shown.
"""

import logging
import os
import platform
import re
import sys
import threading
from collections import deque
from collections.abc import Iterable, Iterator
from contextlib import contextmanager, suppress
from pathlib import Path
from types import TracebackType

from PySide6.QtCore import QtMsgType, qInstallMessageHandler, qVersion
from PySide6.QtGui import QGuiApplication

from voicelab_gui import __version__
from voicelab_gui.util.installation import is_bundle
from voicelab_gui.util.printable import make_printable
from voicelab_gui.util.secrets import redact, remove_api_keys

_MOST_ENTRIES = 2000
_LONGEST_ENTRY = 10_000
_SHORTEST_KEY = 8
_KEY_NAME = re.compile(r"KEY|TOKEN|SECRET|PASSW|CREDENTIAL", re.IGNORECASE)
_SIGN_INS = re.compile(
    r"(?:(?<=://)[^\s/@]{1,999}(?=@)"
    r"|(\b(?:Bearer|Basic) |[?&][\w-]{0,30}(?:key|token|secret|signature)=)[\w.~+/=%-]{12,})",
    re.IGNORECASE,
)


class SessionLog(logging.Handler):
    def __init__(self) -> None:
        super().__init__()
        self.setFormatter(logging.Formatter("%(asctime)s %(source)s: %(message)s", "%H:%M:%S"))
        self._entries: deque[str] = deque(maxlen=_MOST_ENTRIES)
        self._keys: frozenset[str] = frozenset()
        self.add_secrets(value for name, value in os.environ.items() if _KEY_NAME.search(name))

    def add_secrets(self, values: Iterable[str]) -> None:
        lines = (line.strip() for value in values for line in value.splitlines())
        self._keys |= {line for line in lines if len(line) >= _SHORTEST_KEY}

    def add_env_file_secrets(self, folders: Iterable[Path]) -> None:
        """Every value, since nothing says which of them are keys."""
        for path in filter(os.path.isfile, (folder / ".env" for folder in folders)):
            from dotenv import dotenv_values

            with suppress(OSError, UnicodeError):
                self.add_secrets(filter(None, dotenv_values(path, encoding="utf-8-sig").values()))

    def emit(self, record: logging.LogRecord) -> None:
        record.source = _name_source(record.name)
        try:
            entry = self._without_keys(self.format(record))
        except Exception:  # A library's faulty message. `handleError` would print it whole.
            return
        self._entries.append(entry := entry[-_LONGEST_ENTRY:])
        with suppress(OSError, UnicodeError):
            print(make_printable(entry), file=sys.stderr)

    def text(self) -> str:
        entries = self._entries.copy() or ["Nothing has gone wrong."]
        return self._without_keys("\n".join([*describe_versions(), "", *entries]))

    def _without_keys(self, text: str) -> str:
        for key in sorted(self._keys, key=len, reverse=True):
            text = text.replace(key, "[hidden]")
        return _SIGN_INS.sub(r"\1[hidden]", remove_api_keys(redact(text)))


def _name_source(logger_name: str) -> str:
    """Return the library, or the package of Voice Lab, that a logger belongs to."""
    match logger_name.split("."):
        case ["voicelab_gui", "ui", *_]:
            return "window"
        case ["voicelab_gui", package, *_]:
            return package
        case parts:
            return parts[0]


def describe_versions() -> list[str]:
    screen = QGuiApplication.primaryScreen()
    size = f"{screen.size().width()}×{screen.size().height()} at {screen.devicePixelRatio():g}×"
    return [
        f"Voice Lab {__version__}{' (desktop bundle)' * is_bundle()}",
        f"{platform.platform()}, Python {platform.python_version()}",
        f"Qt {qVersion()} on {QGuiApplication.platformName()}, screen {size}",
    ]


@contextmanager
def capture_logs(log: SessionLog) -> Iterator[None]:
    """Takes warnings from every library and from Qt, and whatever is raised and not caught."""
    root, ours = logging.getLogger(), logging.getLogger("voicelab_gui")
    before = sys.excepthook, threading.excepthook, ours.level
    root.addHandler(log)
    ours.setLevel(logging.INFO)
    sys.excepthook = _uncaught
    threading.excepthook = lambda raised: _uncaught(*raised[:3])
    qt_before = qInstallMessageHandler(_from_qt)
    try:
        yield
    finally:
        qInstallMessageHandler(qt_before)
        sys.excepthook, threading.excepthook = before[:2]
        ours.setLevel(before[2])
        root.removeHandler(log)


def _uncaught(_: object, error: BaseException | None, __: TracebackType | None) -> None:
    logging.getLogger(__name__).error("Voice Lab has a fault of its own", exc_info=error)


def _from_qt(kind: QtMsgType, _: object, message: str) -> None:
    if kind not in (QtMsgType.QtDebugMsg, QtMsgType.QtInfoMsg):
        logging.getLogger("Qt").warning("%s", message)
