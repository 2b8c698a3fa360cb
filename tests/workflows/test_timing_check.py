import pytest

from voicelab_gui.workflows.doctor.timing_accuracy import TIMING_CONDITIONS, measure_timing

pytestmark = pytest.mark.real_time


def test_known_delays_are_measured_alike_paced_in_a_burst_and_in_noise():
    """Loose, since a test's machine may be busy. benchmarks/timing.py holds the real bounds."""
    measurements = measure_timing(delays_ms=(200, 1500))
    assert [len(each.errors_ms) for each in measurements] == [2] * len(TIMING_CONDITIONS)
    assert [each.errors_ms for each in measurements if each.p95_ms > 40 + each.tester_late_ms] == []
