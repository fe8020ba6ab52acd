import json
import sys

import pytest

from app.cli.main import main


@pytest.fixture
def runners(tmp_path, monkeypatch, capsys):
    monkeypatch.setenv("GRADELINE_DATA_DIR", str(tmp_path / "data"))

    def call(*arguments):
        monkeypatch.setattr(sys, "argv", ["gradeline", "runners", *arguments])
        with pytest.raises(SystemExit) as ending:
            main()
        return ending.value.code, *capsys.readouterr()

    return call


def test_add_prints_the_token_alone_and_list_never_shows_it(runners):
    status, out, _ = runners("add", "mi300", "--repo", "Acme/a", "acme/b", "--repo", "acme/c,acme/a")
    assert (status, out.split()) == (0, [out.strip()])
    table, listed = runners("list")[1], runners("list", "--json")[1]
    assert json.loads(listed)[0]["repositories"] == ["acme/a", "acme/b", "acme/c"]
    assert "mi300  never connected" in table and out.strip() not in table + listed


def test_a_token_is_replaced_by_revoking_and_adding(runners):
    first = runners("add", "mi300", "--repo", "acme/a")[1]
    status, out, errors = runners("add", "mi300", "--repo", "acme/a")
    assert (status, out, "runners revoke mi300" in errors) == (2, "", True)
    assert runners("revoke", "mi300")[0] == 0 and "revoked" in runners("list")[1]
    assert runners("add", "mi300", "--repo", "acme/a")[1] not in ("", first)
    assert "revoked" not in runners("list")[1]


@pytest.mark.parametrize(
    ("arguments", "says"),
    [
        (("add", "a b", "--repo", "acme/a"), "cannot name a runner"),
        (("add", "a", "--repo", "acme"), "OWNER/REPO"),
        (("add", "a", "--repo", "acme/*"), "OWNER/REPO"),
        (("add", "a", "--repo", ""), "at least one repository"),
        (("add", "a"), "--repo"),
        (("revoke", "nobody"), "no runner named"),
    ],
)
def test_bad_input_says_what_to_do(runners, arguments, says):
    status, out, errors = runners(*arguments)
    assert (status, out, says in errors) == (2, "", True)
