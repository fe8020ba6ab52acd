import pytest

from app.commands.parse import Command, parse


@pytest.mark.parametrize(
    ("body", "expected"),
    [
        ("/gradeline review", [Command("review")]),
        ("  /GradeLine  Review  full \r\n", [Command("review", "full")]),
        ("/gradeline", [Command("help")]),
        ("Thanks.\r\n/gradeline waive K.1 It is `ours`, a < b", [Command("waive", "K.1 It is `ours`, a < b")]),
        ("/gradeline pause\n/gradeline pause\n/gradeline help", [Command("pause"), Command("help")]),
        ("> /gradeline pause\n\n/gradeline resume", [Command("resume")]),
    ],
)
def test_a_command_starts_a_line(body, expected):
    assert parse(body) == expected


@pytest.mark.parametrize(
    "body",
    [
        "> /gradeline pause",
        "> They said:\n> > /gradeline pause",
        "```\n/gradeline pause\n```",
        "~~~text\n/gradeline pause",
        "````\n```\n/gradeline pause\n```\n````",
        "Like so:\n\n    /gradeline pause",
        "`/gradeline pause`",
        "Say `this:\n/gradeline pause` to stop it",
        "<!--\n/gradeline pause\n-->",
        "Hidden <!--\n/gradeline pause\n--> here",
        "<pre>\n/gradeline pause\n</pre>",
        "- /gradeline pause",
        "You can use /gradeline pause",
        "/gradelines pause",
    ],
)
def test_a_command_that_is_only_shown_is_ignored(body):
    assert parse(body) == []
