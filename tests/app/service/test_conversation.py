import pytest

from tests.fakes.model import fails, passes_all
from tests.service_harness import conclusion

pytestmark = pytest.mark.service


def say(running, pull, text, login="maintainer"):
    running.service.settle()
    delivery = pull.comment(login, text)
    running.service.settle()
    return delivery


def test_a_waiver_survives_a_push_and_can_be_withdrawn(running):
    project, pull = running.open_pull("debug_print(1)")
    say(running, pull, "/gradeline waive A.1 not mine to fix", login="outsider")
    assert conclusion(pull) == "failure"
    delivery = say(running, pull, "/gradeline waive A.1 wanted for a day")
    assert conclusion(pull) == "success"
    pull.push(project.head("count = 1", "debug_print(1)", on=pull.head))
    running.service.settle()
    assert conclusion(pull) == "success"
    say(running, pull, "/gradeline unwaive A.1")
    running.hub.emit(delivery.event, delivery.payload)
    running.service.settle()
    assert conclusion(pull) == "failure"


def test_a_command_whose_reply_fails_takes_effect_once(running):
    _, pull = running.open_pull("debug_print(1)")
    running.service.settle()
    running.hub.fail(502, method="POST", path="/comments$", stored=True)
    say(running, pull, "/gradeline waive A.1 wanted for a day")
    running.service.wait_for_retries()
    assert len(pull.comments) == 3
    assert (len(running.service.review(pull).waivers), conclusion(pull)) == (1, "success")


def test_a_paused_pull_request_is_reviewed_only_on_request(running):
    project, pull = running.open_pull("count = 1")
    say(running, pull, "/gradeline pause")
    pull.push(project.head("count = 2"))
    running.service.settle()
    assert pull.check is None
    say(running, pull, "/gradeline review")
    assert conclusion(pull) == "success"
    pull.push(project.head("debug_print(3)"))
    running.service.settle()
    assert pull.check is None
    say(running, pull, "/gradeline resume")
    assert conclusion(pull) == "failure"


def test_review_grades_a_draft_and_review_full_asks_again(running):
    _, pull = running.open_pull("count = 1", draft=True)
    say(running, pull, "/gradeline review")
    say(running, pull, "/gradeline review")
    assert (conclusion(pull), len(running.model.requests)) == ("success", 1)
    say(running, pull, "/gradeline review full")
    assert len(running.model.requests) == 2


def test_a_reply_to_a_finding_regrades_that_item(running):
    running.model.answer = fails("A.2", "total / count")
    _, pull = running.open_pull("mean = total / count")
    running.service.settle()
    running.model.answer = passes_all
    pull.reply(pull.threads[0], "author", "The caller refuses an empty list.")
    assert running.service.review(pull).item("A.2").verdict == "PASS"
    assert "refuses an empty list" in running.model.requests[-1].text


def test_only_a_maintainers_resolving_clears_a_blocker(running):
    _, pull = running.open_pull("debug_print(1)")
    running.service.settle()
    pull.resolve(pull.threads[0], "author")
    running.service.settle()
    assert conclusion(pull) == "failure"
    pull.resolve(pull.threads[0], "maintainer")
    running.service.settle()
    assert conclusion(pull) == "success"


def test_a_command_whose_delivery_lacks_the_comment_is_read_from_github(running):
    _, pull = running.open_pull("debug_print(1)")
    running.service.settle()
    pull.store_comment("maintainer", "/gradeline waive A.1 wanted for a day")
    issue = {"number": pull.number, "pull_request": {}}
    assert pull.repo.emit("issue_comment", "created", "maintainer", issue=issue, comment={}).status == 202
    running.service.settle()
    assert conclusion(pull) == "success"


def test_a_bots_command_is_not_even_queued(running):
    _, pull = running.open_pull("count = 1")
    assert say(running, pull, "/gradeline review full", login="other[bot]").status == 200
