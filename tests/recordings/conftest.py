import asyncio

import pytest

from voicelab_gui.config.models.providers import Models
from voicelab_gui.providers.pool import ModelPool
from voicelab_gui.recordings.options import AnalysisOptions
from voicelab_gui.store.run_folder import RunFolder, new_run_path
from voicelab_gui.workflows.recordings.batch import (
    AnalysisRequest,
    analyse_recordings,
    load_recordings_worst_first,
)


@pytest.fixture
def analyse(project):
    def run(*inputs, models=None, rttm=None, **options):
        out = new_run_path(project.folder, "a")
        settings = AnalysisOptions(**{"transcript": False} | options)
        request = AnalysisRequest(
            list(map(str, inputs)), project.folder, out, settings, Models(**models or {}), rttm
        )
        asyncio.run(analyse_recordings(ModelPool(), request))
        run.folder = RunFolder.open(out)
        run.entries = load_recordings_worst_first(run.folder)
        return run.entries[0].analysis

    return run
