"""The runner API: tokens, leases, setbacks, logs, sources and arrays."""

import hashlib
import io
import tarfile
from datetime import timedelta

import numpy as np
import pytest
from sqlalchemy import func, select

from app.dispatch import arrays, logs
from app.dispatch.runners import revoke_runner
from app.dispatch.tables import ArrayRow, RunnerRow
from gpu_runner.protocol import MAX_LOG_CHARS, ArrayResult
from graders.verdicts import Verdict
from tests.app.dispatch.bench import REPO, Runner
from tests.graders.gpu.observations import identity, route, run
from tests.repos import Repo

pytestmark = pytest.mark.service
ACROSS = {"parity": route("gfx942", "gfx950", parity={"against": "arch"})}


@pytest.fixture
def leased(bench):
    bench.grade()
    runner = bench.runner()
    return runner, runner.poll()


def test_a_token_is_stored_hashed(bench):
    runner = bench.runner()
    assert runner.send("GET", "/whoami").json() == {"protocol": 1, "name": "one", "repositories": [REPO.lower()]}
    with bench.database.read() as session:
        stored = session.get(RunnerRow, "one").token_hash
    assert stored not in runner.headers["Authorization"]
    assert Runner(bench.client, stored).send("GET", "/whoami").status_code == 401


@pytest.mark.parametrize(
    ("method", "path"),
    [("GET", "/whoami"), ("POST", "/leases"), ("GET", "/leases/{}/source/x"), ("PUT", "/leases/{}/arrays/x")]
    + [("POST", f"/leases/{{}}/{what}") for what in ("heartbeat", "log", "result")],
)
def test_revoking_closes_every_door_and_queues_the_job_again(bench, leased, method, path):
    runner, lease = leased
    assert revoke_runner(bench.database, "one", bench.time) == 1
    assert runner.send(method, path.format(lease.id)).status_code == 401
    assert bench.runner("two").poll().job.id == lease.job.id


def test_a_lease_is_one_runners(bench, leased):
    _, lease = leased
    other = bench.runner("two")
    assert other.poll() is None
    assert (other.post(lease, "heartbeat").status_code, other.finish(lease)) == (410, 410)
    assert other.send("GET", f"/leases/{lease.id}/source/{lease.job.head}").status_code == 410


@pytest.mark.parametrize(
    ("body", "status"),
    [(b'{"protocol": 2, "novel": 1}', 426), (b'{"arch": "gfx942"}', 422), (b"[", 422), (b" " * (2 << 20), 413)],
    ids=["version", "incomplete", "not JSON", "large"],
)
def test_a_bad_poll_is_refused(bench, body, status):
    assert bench.runner().send("POST", "/leases", content=body).status_code == status


def test_a_body_with_no_declared_length_is_limited_too(bench):
    assert bench.runner().send("POST", "/leases", content=iter([b" " * (1 << 20)] * 2)).status_code == 413


def test_heartbeats_keep_a_lease_and_silence_loses_it(bench, leased):
    runner, lease = leased
    bench.wait(200, lambda: runner.post(lease, "heartbeat", phase="building"))
    assert (bench.dispatch.job(lease.job.id).phase, bench.dispatch.runners()[0].jobs) == ("building", (lease.job.id,))
    bench.wait(70)
    other = bench.runner("two")
    second = other.poll()
    assert (runner.finish(lease, "-one"), other.finish(second)) == (410, 204)
    assert bench.job().state == "passed"


def test_time_that_the_service_was_down_does_not_count_against_a_lease(bench, leased):
    runner, lease = leased
    worker = bench.new_dispatch()
    for _ in range(60):
        bench.time += timedelta(seconds=10)
        worker.sweep()
    bench.restart()
    bench.wait(30)
    runner.client = bench.client
    assert runner.finish(lease) == 204


def test_nor_does_time_that_the_database_was_down(bench, leased):
    runner, lease = leased
    bench.wait(100, lambda: runner.post(lease, "heartbeat"))
    bench.time += timedelta(minutes=10)
    bench.wait(30)
    assert runner.finish(lease) == 204


def test_a_result_sent_twice_counts_once(bench, leased):
    runner, lease = leased
    assert (runner.finish(lease), runner.finish(lease, "-one")) == (204, 204)
    assert (bench.job().state, bench.regrades) == ("passed", [1])


@pytest.mark.parametrize(
    "wrong",
    [
        {"identity": identity("gfx950")},
        {"identity": identity(environment="other")},
        {"job": "other"},
        {"head": run(commit="c" * 40)},
        {"base": run(commit="c" * 40)},
        {"head": None},
    ],
)
def test_a_result_of_something_else_is_refused(bench, leased, wrong):
    runner, lease = leased
    assert runner.finish(lease, **wrong) == 422
    assert bench.job().state == "queued"


def test_the_device_vanishes_during_a_job(bench, leased):
    """Pitfall: the device vanishes during a job. The job moves on, and the pull request is not blamed."""
    runner, lease = leased
    runner.finish(lease, None, None, status="machine-fault", reason="the device is gone")
    assert runner.poll() is None
    runner.poll(unavailable="no usable device")
    assert bench.dispatch.runners()[0].state == "unavailable"
    assert bench.grade().judgements["A.1"].verdict is Verdict.NEEDS_INFO
    other = bench.runner("two")
    other.finish(other.poll())
    assert bench.job().state == "passed"


@pytest.mark.parametrize(
    ("status", "tries"), [("device-hung", 2), ("machine-fault", 3), ("unrunnable", 1), ("declined", 6)]
)
def test_a_job_is_tried_only_so_often(bench, status, tries):
    bench.grade()
    runner, count = bench.runner(), 0
    while count < 6 and (lease := runner.poll()):
        count += 1
        runner.finish(lease, None, None, status=status, reason="what happened")
        bench.wait(20)
    found = bench.grade()
    assert (count, found.judgements["A.1"].defects) == (tries, ())
    if status != "declined":
        assert (found.jobs[0].state, "what happened" in found.jobs[0].note) == ("error", True)
        bench.dispatch.approve(REPO, 1, bench.change.head, "maintainer")
    assert bench.job().state == "queued"


def test_a_log_is_read_from_any_offset_across_resends_and_attempts(bench, leased):
    runner, lease = leased
    for offset, text in [(0, "héllo "), (0, "héllo "), (3, "lo wor\0"), (10, "d")]:
        assert runner.post(lease, "log", offset=offset, text=text).status_code == 204
    first = bench.dispatch.read_log(lease.job.id, 4)
    assert (first.text, first.next_offset, first.complete) == ("o wor\ufffdd", 11, False)
    runner.finish(lease, None, None, status="declined")
    other = bench.runner("two")
    second = other.poll()
    other.post(second, "log", offset=0, text="again")
    other.finish(second)
    rest = bench.dispatch.read_log(lease.job.id, first.next_offset)
    assert (rest.text, rest.complete) == ("\n--- another attempt ---\nagain", True)


def test_a_log_is_capped_and_paged(bench, leased):
    runner, lease = leased
    text = "0123456789" * (MAX_LOG_CHARS // 10)
    runner.post(lease, "log", offset=0, text=text)
    runner.post(lease, "log", offset=10**12, text="more")
    assert bench.dispatch.read_log(lease.job.id, 123_457).text == text[123_457:][: logs.PAGE_CHARACTERS]
    assert bench.dispatch.read_log(lease.job.id, 10**12).next_offset == MAX_LOG_CHARS


def test_the_source_of_the_jobs_two_commits_is_served_and_no_other(bench, tmp_path):
    repo = Repo(tmp_path / "repo")
    earlier = repo.commit(files={"kernels/a.hip": "first();\n"})
    repo.commit(tag="base", files={"kernels/a.hip": "second();\n", ".gitattributes": "kernels/* export-ignore\n"})
    repo.commit(files={"kernels/a.hip": "third();\n"})
    bench.source = repo.path
    bench.grade(change=repo.change())
    runner = bench.runner()
    lease = runner.poll()
    for commit, content in ((lease.job.head, b"third();\n"), (lease.job.base, b"second();\n")):
        answer = runner.send("GET", f"/leases/{lease.id}/source/{commit}")
        with tarfile.open(fileobj=io.BytesIO(answer.content)) as archive:
            assert archive.extractfile("kernels/a.hip").read() == content
    assert runner.send("GET", f"/leases/{lease.id}/source/{earlier}").status_code == 404
    assert not list(tmp_path.glob("source-*"))


def test_no_credential_reaches_a_runner(bench):
    source = bench.dispatch.source_for(
        REPO, 1, fork=False, draft=False, author="a", clone_url="https://x:key@host/r.git"
    )
    assert source.clone_url == "https://host/r.git"


def hand_over(runner, lease, commit, values):
    file = io.BytesIO()
    np.save(file, np.asarray(values, dtype=np.float32))
    digest = hashlib.sha256(file.getvalue()).hexdigest()
    assert runner.send("PUT", f"/leases/{lease.id}/arrays/{digest}", content=file.getvalue()).status_code == 204
    return run("", commit=commit, arrays=[ArrayResult(name="out", outcome="skipped", actual=digest)])


@pytest.mark.parametrize(("last", "state"), [(1.0, "passed"), (1.5, "failed")])
def test_two_arches_arrays_meet_on_the_service(bench, last, state):
    bench.grade(1, ACROSS)
    ones = np.ones(1_500_000)  # more than one part
    for arch, values in (("gfx942", ones), ("gfx950", np.append(ones[1:], last))):
        assert bench.grade(1, ACROSS).judgements["A.1"].verdict not in (Verdict.PASS, Verdict.FAIL)
        runner = bench.runner(arch, arch=arch)
        lease = runner.poll()
        runner.finish(
            lease, hand_over(runner, lease, lease.job.head, values), hand_over(runner, lease, lease.job.base, [1])
        )
    jobs = bench.grade(1, ACROSS).jobs
    assert [job.state for job in jobs] == [state, state]
    assert ("against gfx942" in jobs[1].note and "[1499999]: 1.5" in jobs[1].note) == (state == "failed")
    bench.dispatch.cancel(REPO, 1)
    with bench.database.read() as session:
        assert session.scalar(select(func.count()).select_from(ArrayRow)) == 0
    assert bench.grade(1, ACROSS).jobs == jobs


def test_arrays_are_checked_and_limited(bench, leased, monkeypatch):
    def put(lease, content, digest=None):
        path = f"/leases/{lease.id}/arrays/{digest or hashlib.sha256(content).hexdigest()}"
        return runner.send("PUT", path, content=content).status_code

    runner, plain = leased
    bench.grade(2, ACROSS)
    across = runner.poll()
    monkeypatch.setattr(arrays, "MAX_JOB_BYTES", 100)
    assert (put(plain, b"a"), put(across, b"a", "0" * 64)) == (422, 422)
    assert [put(across, content * 60) for content in (b"a", b"a", b"b")] == [204, 204, 413]
