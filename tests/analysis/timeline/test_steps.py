import numpy as np
import pytest

import kernelscope as ks
from kernelscope.analysis.timeline.repeats import find_repeats
from tests.tracing import US, Trace


def steps_of(profile):
    steps = ks.timeline(profile).steps
    return list(zip(steps["step"], steps["span_ns"] / US, steps["idle_ns"] / US, steps["launches"], strict=True))


def test_a_step_ends_with_its_gpu_work_however_far_the_host_is_ahead():
    trace = Trace().range("ProfilerStep#4", 0, 20).range("ProfilerStep#5", 20, 40)
    trace.kernel("a", 10, 100, called=1).kernel("b", 101, 200, called=10, thread=2)
    trace.kernel("a", 203, 300, called=21).kernel("b", 301, 400, called=30, thread=2)
    assert steps_of(trace.profile()) == [("ProfilerStep#4", 190, 1, 2), ("ProfilerStep#5", 200, 4, 2)]


def test_a_step_holds_its_wait_for_data_but_not_the_start_up():
    trace = Trace().kernel("set_up", 0, 10, called=-10)
    for number, start in enumerate([1000, 1200]):
        trace.range(f"batch {number}", start, start + 200).range("forward", start + 90, start + 110, depth=1)
        trace.kernel("a", start + 100, start + 150, called=start + 95)
    assert steps_of(trace.profile()) == [("batch 0", 200, 150, 1), ("batch 1", 150, 100, 1)]
    assert steps_of(trace.profile().select(nvtx="batch 1")) == [("batch 1", 50, 0, 1)]


def test_without_ranges_the_repeats_of_a_sequence_are_the_steps():
    trace = Trace().kernel("set_up", -100, -90)
    for start in (0, 100, 200):
        trace.copy(start, start + 10).kernel("a", start + 20, start + 50)
    assert steps_of(trace.profile()) == [("repeat 1", 50, 10, 1), ("repeat 2", 100, 60, 1), ("repeat 3", 100, 60, 1)]


@pytest.mark.parametrize(
    ("sequence", "expected"),
    [
        ([9, 8, *[0, 1, 1, 2] * 5, 7], (2, 4, 5)),
        ([5, *[0, 1, 2] * 40, 6] * 3, (0, 122, 3)),
        ([0] * 30, None),
        (list(range(30)), None),
        ([*range(30), 40, 41, 40, 41], None),
        ([3], None),
    ],
)
def test_repeats(sequence, expected):
    assert find_repeats(np.array(sequence)) == expected


def test_the_chunks_of_a_pipeline_are_no_steps():
    trace = Trace()
    for chunk in range(6):
        trace.copy(10 * chunk, 10 * chunk + 10).kernel("a", 10 * chunk + 10, 10 * chunk + 20, stream=8)
    assert steps_of(trace.profile()) == []
