from dataclasses import replace

import pytest

from graders.gpu.evidence import grade_routes
from graders.gpu.source import Progress
from graders.verdicts import Verdict
from tests.builders import make_change, make_checklist, make_item, make_task
from tests.graders.gpu.observations import FakeJobs, evidence, finished, kernel_change, route

NO_RUNNER = Progress("queued", "No runner serves this repository.", has_runner=False)
BOTH = ("gfx942", "gfx950")


def judgement(*args, **kwargs):
    return evidence(*args, **kwargs).judgements["A.1"]


def test_a_pass_cites_the_line_that_put_it_in_scope_and_names_its_job():
    change = make_change(after={"kernels/a.hip": "int before;\nfloat x = load(p);\n"})
    found = evidence(FakeJobs({"parity": finished()}), change=change, item={"when": [{"added": [r"load\("]}]})
    passed, (job,) = found.judgements["A.1"], found.jobs
    assert (passed.verdict, passed.by, passed.jobs) == (Verdict.PASS, "gpu", (job.id,))
    assert (passed.citations[0].line, job.id in passed.evidence) == (2, True)


def test_a_regression_on_one_arch_fails_at_once_and_keeps_its_subject():
    source = FakeJobs({("parity", "gfx950"): finished("-one", arch="gfx950")})
    (defect,) = judgement(source, {"parity": route(*BOTH)}).defects
    assert (defect.regression, defect.subject) == (True, "parity on gfx950")


def test_steps_that_lack_the_same_thing_say_so_once():
    said = judgement(None, {"parity": route(*BOTH)}).evidence
    assert said.startswith("`parity` on gfx942, `parity` on gfx950: No runner was asked for. Run `gradeline review")


def test_one_arch_does_not_pass_for_the_other():
    source = FakeJobs({("parity", "gfx942"): finished(), ("parity", "gfx950"): NO_RUNNER})
    waiting = judgement(source, {"parity": route(*BOTH)})
    assert (waiting.verdict, waiting.cause, waiting.lacks_device) == (Verdict.NEEDS_INFO, "no-evidence", True)
    assert "gfx950" in waiting.evidence and "make test" in waiting.evidence


@pytest.mark.parametrize("overdue", [False, True])
def test_a_job_under_way_holds_the_check_until_its_deadline(overdue):
    found = evidence(FakeJobs({"parity": Progress("queued", "Place 2.", under_way=True, overdue=overdue)}))
    assert (found.judgements["A.1"].verdict, found.judgements["A.1"].cause) == (Verdict.UNGRADED, "running")
    assert found.jobs[0].holds_check is not overdue


def test_a_shadow_item_holds_nothing():
    (job,) = evidence(FakeJobs(), item={"shadow": True}).jobs
    assert (job.state, job.shadow, job.holds_check) == ("running", True, False)


@pytest.mark.parametrize("source", [None, FakeJobs({"parity": NO_RUNNER})])
@pytest.mark.parametrize(("arch", "claimable"), [("cpu", {"A.1"}), ("gfx942", set())])
def test_only_a_host_route_with_no_runner_may_be_graded_as_claimed(source, arch, claimable):
    found = evidence(source, {"parity": route(arch)})
    assert (found.claimable, found.judgements["A.1"].lacks_device) == (claimable, not claimable)


@pytest.mark.parametrize("answers", [{}, {"parity": finished("~one", None, arch="cpu")}])
def test_a_claim_cannot_replace_a_run(answers):
    assert evidence(FakeJobs(answers), {"parity": route("cpu")}).claimable == set()


def test_a_patch_alone_starts_nothing():
    source = FakeJobs()
    patch = replace(kernel_change(), base=None, head=None, base_tree=None, head_tree=None)
    assert (judgement(source, change=patch).verdict, source.started) == (Verdict.NEEDS_INFO, [])


def test_a_grading_with_no_route_in_scope_still_cancels():
    source = FakeJobs()
    assert grade_routes([], source).jobs == ()
    assert source.settled == []


def test_items_share_a_job():
    items = [make_item(f"A.{number}", route=["parity"]) for number in (1, 2)]
    checklist, change = make_checklist(*items, routes={"parity": route()}), kernel_change()
    found = grade_routes([make_task(change, item, checklist) for item in items], FakeJobs({"parity": finished()}))
    assert len(found.jobs) == 1 and [one.verdict for one in found.judgements.values()] == [Verdict.PASS] * 2


class TestWhatAChangeConcerns:
    @pytest.mark.parametrize(
        ("paths", "arches"),
        [
            (["kernels/common/a.py"], BOTH),
            (["kernels/gfx950/a.py"], ("gfx950",)),
            (["kernels/gemm.GFX942.hip", "kernels/README.md"], ("gfx942",)),
            (["kernels/gfx950/a.py", "kernels/a_gfx942.py"], BOTH),
            (["kernels/gfx9_common.h"], BOTH),
        ],
    )
    def test_a_path_that_names_an_arch_runs_only_there(self, paths, arches):
        source = FakeJobs()
        evidence(source, {"parity": route(*BOTH)}, kernel_change(*paths))
        assert source.started == [("parity", arch) for arch in arches]

    def test_every_arch_turns_that_off(self):
        found = evidence(FakeJobs(), {"parity": route(*BOTH, every_arch=True)}, kernel_change("kernels/gfx950/a.py"))
        assert tuple(job.arch for job in found.jobs) == BOTH

    def test_a_file_moved_between_arches_concerns_both(self):
        change = make_change({"gfx942/a.hip": "kernel();\n"}, renames={"gfx942/a.hip": "gfx950/a.hip"})
        assert tuple(job.arch for job in evidence(FakeJobs(), {"parity": route(*BOTH)}, change).jobs) == BOTH

    @pytest.mark.parametrize("stray", ["lib/conv/a.hip", "lib/attention/gfx1151/a.hip"])
    def test_a_kernel_that_no_route_covers_is_named(self, stray):
        change = kernel_change("lib/attention/a.hip", stray, "lib/notes.md")
        found = judgement(
            FakeJobs({"parity": finished()}), {"parity": route(covers=["attention/**"])}, change, root="lib"
        )
        assert (found.verdict, found.lacks_device) == (Verdict.NEEDS_INFO, True)
        assert f"No route covers `{stray}`." in found.evidence

    def test_a_host_route_covers_no_kernel(self):
        routes = {"host": route("cpu"), "parity": route(covers=["attention/**"])}
        found = evidence(FakeJobs({"host": finished(arch="cpu")}), routes)
        assert (found.judgements["A.1"].lacks_device, found.claimable) == (True, set())

    def test_an_item_with_no_route_says_so(self):
        found = judgement(FakeJobs(), names=["none"])
        assert (found.verdict, found.lacks_device) == (Verdict.NEEDS_INFO, True)
        assert "No route exists" in found.evidence


class TestOrder:
    routes = {"channel": route(*BOTH), "model": route(*BOTH)}

    def test_each_arch_goes_on_as_soon_as_its_own_earlier_route_passes(self):
        source = FakeJobs({("channel", "gfx942"): finished()})
        found = evidence(source, self.routes)
        assert source.started == [("channel", "gfx942"), ("channel", "gfx950"), ("model", "gfx942")]
        assert (found.jobs[-1].state, found.jobs[-1].note) == ("queued", "Starts after `channel` on gfx950.")

    def test_a_regression_spares_the_later_routes(self):
        source = FakeJobs({"channel": finished("-one")})
        found = evidence(source, {"channel": route(), "model": route(), "speed": route()})
        assert source.started == [("channel", "gfx942")]
        assert [job.state for job in found.jobs] == ["failed", "blocked", "blocked"]

    def test_a_missing_oracle_blocks_what_follows(self):
        source = FakeJobs({"serve": finished()})
        found = judgement(source, {"oracle": route(run="", blocked="None exists."), "serve": route()})
        assert (source.started, found.verdict, found.lacks_device) == ([], Verdict.NEEDS_INFO, True)

    def test_a_retired_route_is_refused_though_it_has_a_command(self):
        source = FakeJobs({"battery": finished()})
        found = judgement(source, {"battery": route(retired="It proved nothing.")})
        assert (source.started, found.verdict) == ([], Verdict.NEEDS_INFO)
        assert "It proved nothing." in found.evidence

    def test_a_host_route_that_nobody_runs_does_not_keep_the_gpu_idle(self):
        source = FakeJobs({"host": NO_RUNNER, "parity": finished("-one")})
        assert judgement(source, {"host": route("cpu"), "parity": route()}).verdict is Verdict.FAIL


class TestKeys:
    base = {"kernels/a.hip": "old kernel\n", "kernels/b.h": "header\n", "README.md": "Words.\n"}

    def request(self, base=None, head=None, number=1, **fields):
        source = FakeJobs()
        change = make_change(self.base | (base or {}), {"kernels/a.hip": "new kernel\n"} | (head or {}), number=number)
        evidence(source, {"parity": route(**{"inputs": ["kernels/**"]} | fields)}, change)
        (request,) = source.requests.values()
        return request

    @pytest.mark.parametrize("side", ["base", "head"])
    def test_what_is_no_input_reruns_nothing(self, side):
        other = self.request(**{side: {"README.md": "More words.\n"}})
        assert other.id == self.request().id and other.head != self.request().head

    @pytest.mark.parametrize(
        "difference",
        [
            {"head": {"kernels/a.hip": "newer kernel\n"}},
            {"head": {"kernels/b.h": None}},
            {"base": {"kernels/b.h": "another header\n"}},
            {"run": "make check"},
            {"environment": "rocm7"},
            {"env": {"SEED": "2"}},
            {"number": 2},
        ],
    )
    def test_all_that_can_change_the_result_changes_the_id(self, difference):
        assert self.request(**difference).id != self.request().id

    def test_every_file_is_an_input_by_default(self):
        assert self.request(inputs=[], head={"README.md": "More.\n"}).id != self.request(inputs=[]).id

    def test_the_base_is_shared_between_changes_but_not_between_environments(self):
        key = self.request().base_key
        assert self.request(head={"kernels/a.hip": "other\n"}, number=2).base_key == key
        assert self.request(environment="rocm7").base_key != key

    def test_an_earlier_verdict_stands_while_its_inputs_do(self):
        earlier = evidence(FakeJobs({"parity": finished()})).jobs
        source = FakeJobs()
        carried = judgement(source, previous=earlier)
        assert (carried.verdict, carried.carried, source.started) == (Verdict.PASS, True, [])
        assert judgement(None, change=kernel_change("kernels/b.hip"), previous=earlier).verdict is Verdict.NEEDS_INFO
