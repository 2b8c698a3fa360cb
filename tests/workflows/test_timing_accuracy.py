import pytest

from voicelab_gui.workflows.doctor.timing_accuracy import TIMING_CONDITIONS, measure_timing

pytestmark = pytest.mark.real_time


def test_known_delays_are_measured_alike_paced_in_a_burst_and_in_noise():
    """The limit is loose, because the machine may be busy. benchmarks/timing.py is strict."""
    measurements = measure_timing(delays_ms=(200, 1500))
    assert [len(result.errors_ms) for result in measurements] == [2] * len(TIMING_CONDITIONS)
    assert [
        result.errors_ms for result in measurements if result.p95_ms > 40 + result.tester_late_ms
    ] == []
