"""Runners' results and a job source in memory, so that a test states only what differs."""

from checklist.route import Route
from gpu_runner.protocol import CaseResult, Fault, Identity, JobResult, Run
from graders.gpu.evidence import grade_routes
from graders.gpu.source import Progress
from tests.builders import make_change, make_checklist, make_item, make_task

HEAD, BASE = "a" * 40, "b" * 40
OUTCOMES = {"+": "passed", "-": "failed", "~": "skipped"}


def run(tests="+one", *, commit=HEAD, fault=None, message="wrong result", **fields):
    """`tests` is names that start with + (passed), - (failed) or ~ (skipped). A fault ends the run early."""
    cases = [CaseResult(id=word[1:], outcome=OUTCOMES[word[0]], message=message) for word in tests.split()]
    broke = {"completed": False, "fault": Fault(kind=fault, message="what it said")} if fault else {"completed": True}
    return Run(commit=commit, exit_status=0, tests=cases, **broke | fields)


def identity(arch="gfx942", **fields):
    facts = {"host": "rack7.example.com", "runner_version": "1", "sandbox": "none", "environment": "default"}
    return Identity(arch=arch, **facts | fields)


def result(head="+one", base="+one", *, arch="gfx942", **fields):
    head = run(head) if isinstance(head, str) else head
    base = run(base, commit=BASE) if isinstance(base, str) else base
    return JobResult(
        **{"job": "j", "status": "finished", "identity": identity(arch), "head": head, "base": base} | fields
    )


def finished(*runs, **fields):
    return Progress("finished", result=result(*runs, **fields))


class FakeJobs:
    """Answers from `answers`, by route or by route and arch. Any other job is running."""

    def __init__(self, answers=None):
        self.answers, self.requests, self.settled = answers or {}, {}, None

    @property
    def started(self):
        return [(request.spec.name, request.arch) for request in self.requests.values()]

    def advance(self, requests):
        self.requests |= {request.id: request for request in requests}
        running = Progress("running", "Running.", under_way=True)
        return {
            one.id: self.answers.get((one.spec.name, one.arch)) or self.answers.get(one.spec.name, running)
            for one in requests
        }

    def settle(self, jobs):
        self.settled = list(jobs)


def route(*arch, **fields):
    return Route(arch=arch or ("gfx942",), **{"run": "make test"} | fields)


def kernel_change(*paths, **pull):
    return make_change(after=dict.fromkeys(paths or ["kernels/scale.hip"], "out[i] = in[i] * gain;\n"), **pull)


def evidence(source, routes=None, change=None, *, names=None, previous=(), item=None, **checklist):
    routes = routes or {"parity": route()}
    item = make_item(route=names or tuple(routes), **item or {})
    task = make_task(change or kernel_change(), item, make_checklist(item, routes=routes, **checklist))
    return grade_routes([task], source, previous)
