import pytest

from tests.app.web.rig import field

pytestmark = pytest.mark.service


def test_one_user_sees_nothing_of_anothers_private_repository(rig):
    own = rig.open_pull(rig.repo("acme/own", private=True, writer="write"), "debug_print(1)", path="a.hip")
    hidden = rig.open_pull(rig.repo("acme/hidden", private=True, other="write"), "debug_print(1)", path="a.hip")
    rig.runner("for-both", "acme/own", "acme/hidden").poll()
    rig.runner("for-hidden", "acme/hidden")
    client, job = rig.sign_in("writer"), hidden.review.jobs[0].id

    for path in ("/", "/health", "/runners", *(f"/api/v1/{name}" for name in ("repos", "pulls", "runners", "jobs"))):
        assert "acme/hidden" in rig.admin.get(path).text
        assert "acme/own" in client.get(path).text
        assert not any(word in client.get(path).text for word in ("acme/hidden", "for-hidden", job)), path
    assert client.get("/api/v1/pulls?repo=acme/hidden").json() == {"total": 0, "pulls": []}
    assert client.get("/api/v1/checklist-health?repo=acme/hidden").json()["days"] == []

    absent = client.get("/acme/absent/pull/1")
    for tab in ("", "/items", "/pushes", "/file?path=a.hip"):
        answer = client.get(hidden.page + tab)
        assert (answer.status_code, answer.text) == (404, absent.text)
    for path in (hidden.api, f"{hidden.api}/review", f"{hidden.api}/pushes", f"/jobs/{job}", f"/api/v1/jobs/{job}/log"):
        assert client.get(path).status_code == 404
    (push,) = rig.admin.get(f"{hidden.api}/pushes").json()
    for path in (own.page, f"{own.api}/review"):
        assert client.get(path, params={"push": push["id"]}).status_code == 404


def test_a_public_repository_opens_by_its_link_for_someone_with_no_role(rig):
    pull = rig.open_pull(rig.repo(), "debug_print(1)")
    assert (
        "<mark>debug_print(1)</mark>" in rig.sign_in("contributor").get(pull.page.upper().replace("PULL", "pull")).text
    )


def test_runners_logs_and_regrading_need_write_access(rig, monkeypatch):
    pull = rig.open_pull(rig.repo(reader="read", writer="write"), "kernel();", path="a.hip")
    job = pull.review.jobs[0].id
    guarded = ("/runners", "/api/v1/runners", "/api/v1/jobs", f"/jobs/{job}", f"/api/v1/jobs/{job}/log")

    def attempt(login):
        client = rig.sign_in(login)
        page = client.get(pull.page)
        statuses = [client.get(path).status_code for path in guarded]
        client.post(f"{pull.page}/regrade", data={"form_token": field(page, "form_token")})
        return statuses, f"/jobs/{job}" in page.text, asked

    asked = []
    monkeypatch.setattr(rig.context.inbox, "ask", lambda *pull: asked.append(pull))
    assert attempt("reader") == ([403, 403, 403, 404, 404], False, [])
    assert attempt("writer") == ([200] * 5, True, [("acme/widgets", 1)])
