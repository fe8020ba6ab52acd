import re
from pathlib import Path

import pytest

from app.settings import Settings, save_credentials
from checklist.errors import InputError

KEY = "-----BEGIN RSA PRIVATE KEY-----\nabc\n-----END RSA PRIVATE KEY-----"


@pytest.fixture
def read(tmp_path):
    def read(**variables):
        given = {"DATA_DIR": tmp_path} | variables
        return Settings.from_env({f"GRADELINE_{name}": str(value) for name, value in given.items()})

    return read


def test_empty_variables_count_as_unset(read, tmp_path):
    assert read(MODEL="", APP_ID=" ", SHADOW="", DAILY_TOKENS="") == Settings(data_dir=tmp_path)


def test_values_are_read_as_people_write_them(read):
    settings = read(ALLOWED_OWNERS="ROCm, acme,", SHADOW="Yes", DAILY_TOKENS="2.5M", GPU_DEADLINE="90m", GPU_LEASE="5")
    assert (settings.allowed_owners, settings.shadow) == (("rocm", "acme"), True)
    assert (settings.daily_tokens, settings.gpu_deadline, settings.gpu_lease) == (2_500_000, 5400, 5)


@pytest.mark.parametrize(
    ("api", "graphql", "web"),
    [
        ("https://api.github.com/", "https://api.github.com/graphql", "https://github.com"),
        ("https://api.corp.example/api/v3", "https://api.corp.example/api/graphql", "https://api.corp.example"),
        ("https://api.acme.ghe.com", "https://api.acme.ghe.com/graphql", "https://acme.ghe.com"),
    ],
)
def test_the_other_addresses_follow_from_the_apis(read, api, graphql, web):
    settings = read(GITHUB_API_URL=api)
    assert (settings.github_graphql_url, settings.github_web_url) == (graphql, web)


@pytest.mark.parametrize(
    ("name", "value"),
    [
        ("SHADOW", "maybe"),
        ("DAILY_TOKENS", "-1"),
        ("CONCURRENCY", "0"),
        ("ATTEMPTS", "1.5"),
        ("RETENTION", "3 weeks"),
        ("PUBLIC_URL", "gradeline.example"),
        ("GITHUB_API_URL", "http://host:port"),
        ("ALLOWED_OWNERS", "acme/widgets"),
        ("REPOSITORIES", "acme"),
        ("LOG_LEVEL", "loud"),
        ("APP_ID", "12"),
        ("PRIVATE_KEY_FILE", "missing.pem"),
        ("DATABASE_URL", "mysql://user:hunter22@host/db"),
        ("DATABASE_URL", "sqlite:///:memory:"),
    ],
)
def test_a_bad_value_names_its_variable(read, name, value):
    with pytest.raises(InputError, match=f"GRADELINE_{name}") as raised:
        read(**{name: value})
    assert "hunter22" not in str(raised.value)


@pytest.mark.parametrize("encoding", ["utf-8", "utf-8-sig", "utf-16"])
def test_a_key_saved_on_windows_reads_like_a_clean_one(read, tmp_path, encoding):
    (tmp_path / "app.pem").write_text(f"{KEY}\n", encoding, newline="\r\n")
    settings = read(APP_ID=12, PRIVATE_KEY_FILE=tmp_path / "app.pem")
    assert settings.secrets() == [KEY]
    assert "PRIVATE" not in repr(settings)


def test_saved_credentials_are_private_and_yield_to_the_environment(read, tmp_path):
    saved = {"GRADELINE_APP_ID": "12", "GRADELINE_PRIVATE_KEY": KEY, "GRADELINE_WEBHOOK_SECRET": "saved"}
    save_credentials(tmp_path, saved)
    assert (tmp_path / "credentials.json").stat().st_mode & 0o777 == 0o600
    assert (read().app_id, read(WEBHOOK_SECRET="given").webhook_secret) == ("12", "given")
    assert read(GITHUB_TOKEN="token").app_id is None
    (tmp_path / "credentials.json").write_text("[]")
    with pytest.raises(InputError, match="damaged"):
        read()


def test_a_shells_token_is_used_only_when_asked(tmp_path):
    environ = {"GRADELINE_DATA_DIR": str(tmp_path), "GITHUB_TOKEN": "token"}
    assert Settings.from_env(environ).github_token is None
    assert Settings.from_env(environ, ambient_token=True).github_token == "token"


def test_the_manual_lists_every_variable():
    root = Path(__file__).parents[2]
    source, manual = (root / "app/settings.py").read_text(), (root / "docs/operations.md").read_text()
    names = set(re.findall(r'(?:env\.\w+\(|\(env, |\.path\()"([A-Z_]+)"', source))
    assert len(names) > 30
    assert {name for name in names if f"`GRADELINE_{name}" not in manual} == set()
