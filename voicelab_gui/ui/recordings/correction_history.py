"""Saves and undoes corrections to who spoke when in a recording. This module does not use Qt."""

from pathlib import Path

from voicelab_gui.recordings.analysis import RecordingAnalysis
from voicelab_gui.recordings.call_storage import save_as_call
from voicelab_gui.store.call_folder import CallFolder
from voicelab_gui.store.run_folder import RunFolder


class CorrectionHistory:
    """Holds a recording's current analysis and the earlier versions that undo returns to.

    Each change is saved at once. A change that cannot be saved raises VoiceLabError.
    """

    def __init__(self, run_path: Path, folder: CallFolder, analysis: RecordingAnalysis) -> None:
        self.analysis = analysis
        self._run_path = run_path
        self._folder = folder
        self._earlier: list[RecordingAnalysis] = []

    @property
    def can_undo(self) -> bool:
        return bool(self._earlier)

    def apply(self, corrected: RecordingAnalysis) -> None:
        """Save the user's correction of who spoke when, keeping the old analysis for undo."""
        previous = self.analysis
        self._save(corrected)
        self._earlier.append(previous)

    def undo(self) -> None:
        if self._earlier:
            self._save(self._earlier[-1])
            self._earlier.pop()

    def _save(self, analysis: RecordingAnalysis) -> None:
        save_as_call(analysis, self._folder)
        self.analysis = analysis
        run = RunFolder.open(self._run_path)
        if run.info.counts is not None:  # A run in progress counts its outcomes when it ends.
            run.finish(run.info.stopped)
