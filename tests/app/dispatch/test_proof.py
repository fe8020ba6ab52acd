"""From a route's script to the item's verdict: no pass without evidence, and no blame for the machine's troubles."""

import numpy as np
import pytest

from app.dispatch.local import LocalJobs
from graders.change.repository import Repository
from tests.gpu_runner.machine import Machine, junit
from tests.graders.gpu.observations import evidence, route

GOOD, BAD = junit(a="passed", b="passed"), junit(a="passed", b="failed")


@pytest.fixture
def machine(tmp_path):
    machine = Machine(tmp_path / "machine")
    machine.add_gpu(1)
    return machine


def graded(machine, previous=(), **fields):
    source = LocalJobs(Repository(machine.repo.path), machine.log.append, machine.env)
    the_route = route(**{"run": ". ./run.sh", "reruns": 1} | fields)
    (job,) = evidence(source, {"parity": the_route}, machine.repo.change(), previous=previous).jobs
    return job


def job_for(machine, head, base, **fields):
    machine.repo.commit(tag="base", files={"run.sh": base})
    machine.repo.commit(files={"run.sh": head, "kernels/a.hip": "kernel();\n"})
    return graded(machine, **fields)


def at_first(first, later):
    return f"if [ -e seen ]; then {later}\nelse touch seen; {first}\nfi"


def arrays(machine, actual, expected=(1, 2, 3, 4)):
    lines = ""
    for role, values in (("actual", actual), ("expected", expected)):
        file = machine.path / f"{values}.npy"
        np.save(file, np.float32(values))
        lines += f"cp '{file}' $GRADELINE_RESULTS/out.{role}.npy\n"
    return lines


def skips(count, reason):
    cases = "".join(f'<testcase name="gpu{n}"><skipped message="{reason}"/></testcase>' for n in range(count))
    return f"echo '<testsuite>{cases}</testsuite>' > $GRADELINE_RESULTS/gpu.xml\n"


@pytest.mark.parametrize(
    ("head", "base", "state"),
    [
        (BAD + "exit 1", BAD + "exit 1", "passed"),
        (BAD + "exit 0", BAD + "exit 1", "passed"),
        (BAD + "exit 1", BAD + "exit 0", "blocked"),
        (BAD + "no-such-second-stage", BAD + "exit 1", "blocked"),
        (BAD + "exit 1", junit(a="failed", b="failed") + "exit 2", "passed"),
    ],
)
def test_an_old_failure_does_not_excuse_a_new_exit_status(machine, head, base, state):
    assert job_for(machine, head, base).state == state


@pytest.mark.parametrize(
    ("actual", "state"),
    [
        ((1, 2, 3, 4.5), "passed"),
        ((1, 2, 3, 4.6), "passed"),
        ((1, 2, 3, 400), "blocked"),
        ((1, 2, 3, float("nan")), "blocked"),
        ((1.1, 2.1, 3.1, 4.5), "blocked"),
        ((1, 2), "blocked"),
    ],
    ids=str,
)
def test_an_array_that_was_already_off_may_not_get_much_worse(machine, actual, state):
    job = job_for(machine, GOOD + arrays(machine, actual), GOOD + arrays(machine, (1, 2, 3, 4.5)))
    assert (job.state, job.preexisting) == (state, ("array:out",))


def test_a_failing_exit_status_is_not_outweighed_by_an_array(machine):
    script = arrays(machine, (1, 2, 3, 4)) + "exit 1"
    assert job_for(machine, script, script, result="exit").state == "blocked"


@pytest.mark.parametrize("parity", [{"against": "base"}, {"dtype": "fp16"}])
def test_a_route_that_declares_parity_needs_an_array(machine, parity):
    job = job_for(machine, "true", arrays(machine, (1, 2, 3, 4)), result="exit", parity=parity)
    assert (job.state, "left no array" in job.note) == ("blocked", True)


def test_host_tests_do_not_vouch_for_kernels_built_for_another_arch(machine):
    script = "echo hipErrorNoBinaryForGpu\n" + BAD
    job = job_for(machine, script, script)
    assert (job.state, "wrong arch" in job.note) == ("blocked", True)


@pytest.mark.parametrize(
    ("count", "reason", "state"),
    [
        (3, "no GPU available", "blocked"),
        (3, "CUDA/HIP device unavailable", "blocked"),
        (3, "requires /dev/kfd", "blocked"),
        (3, "needs 2 GPUs", "passed"),
        (3, "no GPU peer access", "passed"),
        (1, "no GPU available", "passed"),
    ],
)
def test_host_tests_do_not_vouch_for_a_suite_that_saw_no_gpu(machine, count, reason, state):
    script = GOOD + skips(count, reason)
    assert job_for(machine, script, script).state == state


def test_an_error_of_the_suite_itself_counts(machine):
    report = 'echo \'<testsuite name="s"><error message="set-up"/></testsuite>\' > $GRADELINE_RESULTS/s.xml'
    assert job_for(machine, GOOD + report, GOOD).regressed == ("s",)


@pytest.mark.parametrize("trouble", ["hipErrorOutOfMemory", "hipErrorNoDevice"])
def test_a_base_that_the_machine_failed_does_not_excuse_a_regression(machine, trouble):
    assert job_for(machine, BAD, at_first(f"echo {trouble}; {BAD}", GOOD)).regressed == ("b",)


def test_a_base_that_never_sees_the_device_excuses_nothing(machine):
    job = job_for(machine, BAD, f"echo hipErrorNoDevice; {BAD}")
    assert (job.state, job.preexisting) == ("blocked", ())


def test_a_base_that_crashed_once_still_shows_a_dropped_test(machine):
    assert job_for(machine, junit(a="passed"), at_first("kill -ABRT $$", GOOD)).vanished == ("b",)


def test_a_failure_that_skips_when_run_again_is_no_regression(machine):
    job = job_for(machine, at_first(BAD, junit(a="passed", b="skipped")), GOOD)
    assert (job.state, job.regressed, job.flaky) == ("blocked", (), ("b",))


def test_the_host_s_own_time_limit_is_not_the_change_s_fault(machine):
    machine.configure(limits={"seconds": 0.5})
    job = job_for(machine, "sleep 600", GOOD)
    assert (job.state, "limits.seconds" in job.note) == ("error", True)


def test_a_quick_failure_on_a_full_disk_is_not_the_change_s_fault(machine):
    machine.configure(limits={"free_disk": 1 << 60})
    assert job_for(machine, BAD + "exit 1", GOOD).state == "error"


@pytest.mark.parametrize("inputs", [["mistyped/**"], ["kernels/**"]])
def test_inputs_that_miss_the_whole_change_do_not_keep_a_pass_alive(machine, inputs):
    machine.repo.commit(tag="base", files={"run.sh": GOOD, "kernels/a.hip": "kernel();\n"})
    machine.repo.commit(files={"run.sh": GOOD + "true"})
    first = graded(machine, inputs=inputs)
    machine.repo.commit(files={"run.sh": BAD})
    assert (first.state, graded(machine, [first], inputs=inputs).state) == ("passed", "failed")
