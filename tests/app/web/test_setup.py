import json
import stat

import pytest
from fastapi.testclient import TestClient

from app.settings import CREDENTIALS_FILE, Settings
from app.web.setup import Setup
from tests.app.web.rig import PAGE, field, follow
from tests.command import gradeline
from tests.fakes.github import FakeGitHub


class Visit:
    def __init__(self, folder, hub):
        self.hub, self.env, self.finished = hub, {"GRADELINE_DATA_DIR": str(folder / "data")}, []
        settings = Settings.from_env(self.env | {"GRADELINE_GITHUB_API_URL": hub.url})
        self.setup = Setup(settings, on_done=lambda: self.finished.append(True))
        self.app = self.setup.app()
        self.client = self.browser()
        self.form_token = field(self.client.get(self.setup.path), "form_token")

    def browser(self):
        return TestClient(self.app, base_url="http://127.0.0.1:8000", headers=PAGE)

    def choose(self, **fields):
        return self.client.post("/setup", data={"form_token": self.form_token} | fields)

    def register(self, **fields):
        """The address that GitHub sends the browser back to."""
        page = self.choose(**fields)
        self.target = page.text.partition('<form method="post" action="')[2].partition('"')[0]
        return follow(self.target, manifest=field(page, "manifest"))


@pytest.fixture
def visit(tmp_path, hub):
    return Visit(tmp_path, hub)


def test_the_link_admits_one_browser(visit):
    other = visit.browser()
    for path in (visit.setup.path, "/setup", "/setup?code=", "/", "/metrics", "/api/v1/pulls", visit.register()):
        assert other.get(path).status_code == 403, path
    assert other.post("/setup", data={"form_token": visit.form_token}).status_code == 403
    assert other.post("/webhook").status_code == 403
    assert other.get("/healthz").status_code == visit.client.get("/setup").status_code == 200
    assert not visit.finished


def test_a_wrong_link_does_not_use_the_right_one_up(tmp_path):
    setup = Setup(Settings(data_dir=tmp_path), on_done=list)
    client = TestClient(setup.app())
    assert [client.get(path).status_code for path in ("/setup?code=wrong", setup.path)] == [403, 200]


def test_the_form_and_the_callback_are_guarded(visit):
    assert visit.client.post("/setup", data={"organisation": "acme"}).status_code == 403
    assert visit.client.get(visit.register().replace("state=", "state=x")).status_code == 403
    assert not visit.finished


def test_an_app_with_a_webhook_on_enterprise_server(tmp_path):
    with FakeGitHub(tmp_path / "hub", prefix="/api/v3") as hub:
        visit = Visit(tmp_path, hub)
        page = visit.client.get(visit.register(organisation="@acme", address="gradeline.example/"))
    (manifest,) = hub.manifests
    assert visit.target.startswith(f"{hub.web_url}/organizations/acme/settings/apps/new?state=")
    assert manifest["hook_attributes"] == {"url": "https://gradeline.example/webhook"}
    assert manifest["callback_urls"] == ["https://gradeline.example/auth/callback"]
    assert (manifest["name"], manifest["public"]) == ("gradeline-acme", False)
    assert {name for name, level in hub.app_permissions.items() if level != "read"} == {"checks", "pull_requests"}

    saved = Settings.from_env(visit.env)
    assert (saved.app_id, saved.webhook_secret, saved.github_api_url) == (hub.app_id, hub.webhook_secret, hub.url)
    assert (saved.public_url, saved.client_secret, saved.poll) == (
        "https://gradeline.example",
        hub.client_secret,
        False,
    )
    assert stat.S_IMODE((saved.data_dir / CREDENTIALS_FILE).stat().st_mode) == 0o600
    assert saved.admin_token in page.text and "PRIVATE KEY" not in page.text
    assert visit.finished


@pytest.mark.parametrize(
    "fields", [{}, {"address": "http://localhost:8000"}, {"address": "https://inner.example", "firewall": "on"}]
)
def test_where_github_cannot_reach_the_service_it_polls(visit, hub, fields):
    visit.client.get(visit.register(**fields))
    assert not {"hook_attributes", "default_events"} & hub.manifests[0].keys()
    saved = Settings.from_env(visit.env)
    assert saved.poll and saved.public_url == (fields["address"] if "firewall" in fields else None)


def test_bad_answers_are_explained_and_kept(visit):
    for name, value in (
        ("organisation", "acme/../x"),
        ("name", "n" * 35),
        ("address", "https://host/path"),
        ("address", "https://host:99999"),
        ("address", "ftp://["),
    ):
        page = visit.choose(**{name: value})
        assert (page.status_code, field(page, name)) == (400, value) and "aria-invalid" in page.text


def test_a_failed_conversion_can_be_repeated(visit, hub):
    callback = visit.register()
    hub.fail(502, method="POST", path="/conversions")
    assert "Reload this page" in visit.client.get(callback).text and not visit.finished
    assert visit.client.get(callback).status_code == 200
    assert "GRADELINE_PRIVATE_KEY" in json.loads((Settings.from_env(visit.env).data_dir / CREDENTIALS_FILE).read_text())


def test_no_set_up_begins_that_could_not_be_used(tmp_path):
    (tmp_path / "data").symlink_to(tmp_path / "unmounted" / "data")
    for env, said in (
        ({"GRADELINE_DATA_DIR": str(tmp_path / "data")}, "Cannot write"),
        ({"GRADELINE_DATA_DIR": str(tmp_path), "GRADELINE_WEBHOOK_SECRET": "secret"}, "No GitHub credentials"),
    ):
        done = gradeline("serve", "--port", 0, env=env, timeout=120)
        assert done.returncode == 2 and said in done.stderr
