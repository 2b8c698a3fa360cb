"""Collects the errors and warnings of this session, for pasting into a bug report.

The log is never written to a file. Secrets are redacted when an entry is added, and again when the
log is shown.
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

_MAX_ENTRIES = 2000
_MAX_ENTRY_LENGTH = 10_000
_MIN_SECRET_LENGTH = 8
_SECRET_VARIABLE_NAME = re.compile(r"KEY|TOKEN|SECRET|PASSW|CREDENTIAL", re.IGNORECASE)
_CREDENTIALS = re.compile(
    r"(?:(?<=://)[^\s/@]{1,999}(?=@)"
    r"|(\b(?:Bearer|Basic) |[?&][\w-]{0,30}(?:key|token|secret|signature)=)[\w.~+/=%-]{12,})",
    re.IGNORECASE,
)


class SessionLog(logging.Handler):
    """A logging handler that keeps recent entries in memory, with secrets redacted.

    Each entry is also printed to standard error.
    """

    def __init__(self) -> None:
        super().__init__()
        self.setFormatter(logging.Formatter("%(asctime)s %(source)s: %(message)s", "%H:%M:%S"))
        self._entries: deque[str] = deque(maxlen=_MAX_ENTRIES)
        self._secrets: frozenset[str] = frozenset()
        self.add_secrets(
            value for name, value in os.environ.items() if _SECRET_VARIABLE_NAME.search(name)
        )

    def add_secrets(self, values: Iterable[str]) -> None:
        """Register values to redact from the log. Very short values are ignored."""
        lines = (line.strip() for value in values for line in value.splitlines())
        self._secrets |= {line for line in lines if len(line) >= _MIN_SECRET_LENGTH}

    def add_env_file_secrets(self, folders: Iterable[Path]) -> None:
        """Redact from the log every value in these folders' .env files, as any may be a secret."""
        for path in filter(os.path.isfile, (folder / ".env" for folder in folders)):
            from dotenv import dotenv_values

            with suppress(OSError, UnicodeError):
                self.add_secrets(filter(None, dotenv_values(path, encoding="utf-8-sig").values()))

    def emit(self, record: logging.LogRecord) -> None:
        record.source = _get_source_name(record.name)
        try:
            entry = self._redact_secrets(self.format(record))
        except Exception:
            # Drop a record that cannot be formatted. `handleError` would print it unredacted.
            return
        self._entries.append(entry := entry[-_MAX_ENTRY_LENGTH:])
        with suppress(OSError, UnicodeError):
            print(make_printable(entry), file=sys.stderr)

    def text(self) -> str:
        """Return the version details followed by the log entries, with secrets redacted."""
        entries = self._entries.copy() or ["No errors have been logged."]
        return self._redact_secrets("\n".join([*describe_versions(), "", *entries]))

    def _redact_secrets(self, text: str) -> str:
        for secret in sorted(self._secrets, key=len, reverse=True):
            text = text.replace(secret, "[hidden]")
        return _CREDENTIALS.sub(r"\1[hidden]", remove_api_keys(redact(text)))


def _get_source_name(logger_name: str) -> str:
    """Return the name of the library or Voice Lab package that a logger belongs to."""
    match logger_name.split("."):
        case ["voicelab_gui", "ui", *_]:
            return "window"
        case ["voicelab_gui", package, *_]:
            return package
        case parts:
            return parts[0]


def describe_versions() -> list[str]:
    """Return lines that give the versions of Voice Lab, the system, Python and Qt."""
    screen = QGuiApplication.primaryScreen()
    size = f"{screen.size().width()}×{screen.size().height()} at {screen.devicePixelRatio():g}×"
    bundle_note = " (desktop bundle)" if is_bundle() else ""
    return [
        f"Voice Lab {__version__}{bundle_note}",
        f"{platform.platform()}, Python {platform.python_version()}",
        f"Qt {qVersion()} on {QGuiApplication.platformName()}, screen {size}",
    ]


@contextmanager
def capture_logs(log: SessionLog) -> Iterator[None]:
    """Send log records, Qt warnings and uncaught exceptions to `log` within the block."""
    root = logging.getLogger()
    package_logger = logging.getLogger("voicelab_gui")
    previous_hooks = sys.excepthook, threading.excepthook
    previous_level = package_logger.level
    root.addHandler(log)
    package_logger.setLevel(logging.INFO)
    sys.excepthook = _log_uncaught_exception
    threading.excepthook = lambda raised: _log_uncaught_exception(*raised[:3])
    previous_qt_handler = qInstallMessageHandler(_log_qt_message)
    try:
        yield
    finally:
        qInstallMessageHandler(previous_qt_handler)
        sys.excepthook, threading.excepthook = previous_hooks
        package_logger.setLevel(previous_level)
        root.removeHandler(log)


def _log_uncaught_exception(
    _: object, error: BaseException | None, __: TracebackType | None
) -> None:
    logging.getLogger(__name__).error("Internal error in Voice Lab", exc_info=error)


def _log_qt_message(kind: QtMsgType, _: object, message: str) -> None:
    if kind not in (QtMsgType.QtDebugMsg, QtMsgType.QtInfoMsg):
        logging.getLogger("Qt").warning("%s", message)
