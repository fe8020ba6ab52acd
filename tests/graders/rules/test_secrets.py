import base64
import random
import string
import textwrap

import pytest

from graders.redact import Redactor
from graders.secrets import find_secrets
from tests.builders import make_change
from tests.graders.rules.helpers import ONE_FILE, judge, lines, noise

CAPITALS = string.ascii_uppercase + string.digits
HEADER, FOOTER = (f"-----{edge} RSA PRIVATE KEY-----" for edge in ("BEGIN", "END"))
BODY = textwrap.wrap(base64.b64encode(random.Random(2).randbytes(300)).decode(), 64)
KEY = [HEADER, *BODY, FOOTER]


@pytest.mark.parametrize(
    ("form", "value"),
    [
        ("token = 'ghp_{}'", noise(36)),
        ("github_pat_{}", f"{noise(22)}_{noise(59)}"),
        ("id: AKIA{}", noise(16, CAPITALS)),
        ("aws_secret_access_key = {}", noise(40)),
        ("login('hf_{}')", noise(34, string.ascii_letters)),
        ("é = 'sk-ant-api03-{}'", noise(90)),
        ("KEY=sk-proj-{}", noise(90)),
        ("key=AIza{}", noise(35)),
        ("glpat-{}", noise(20)),
        ("xoxb-2048-{}", noise(24)),
        ("postgresql://app:{}@db.internal.net/app", noise(18)),
        ("API_KEY = '{}'", noise(32, "0123456789abcdef")),
        ("export WANDB_API_KEY={}", noise(40, "0123456789abcdef")),
        ("curl -H 'Authorization: Bearer {}'", noise(40)),
    ],
)
def test_a_credential_is_reported_once_and_never_repeated(form, value):
    line = form.format(value)
    judgement = judge("secrets", make_change(after={"vendor/settings.py": f"a = 1\n{line}\n"}))
    assert (lines(judgement), judgement.defects[0].severity) == ([2], None)
    for shown in (judgement.model_dump_json(), Redactor().mask(f"before {line}\nafter")):
        assert value[:8] not in shown and value[-8:] not in shown


@pytest.mark.parametrize(
    "line",
    [
        "AKIAIOSFODNN7EXAMPLE",
        "aws_secret_access_key = wJalrXUtnFEMI/K7MDENG/bPxRfiCYEXAMPLEKEY",
        "ghp_" + "x" * 36,
        "hf_" + "X" * 34,
        "sk-ant-your-key-goes-here-and-nowhere-else",
        "hf_transformersPretrainedModelLoaderFactory()",
        "ghs_number_of_tokens_that_were_issued_for_this_app",
        "password = os.environ['DATABASE_PASSWORD_FOR_STAGING']",
        "api_key = 'name-of-the-secret-in-vault-2'",
        f"page_token = '{noise(30)}'",
        "https://user:${TOKEN}@host.net/repo.git",
        "postgresql://postgres:postgres@db/app",
        f"if text.startswith('{HEADER}'):\n    return load_pem_private_key_from_text(text)",
        f"{HEADER}\n...\n{FOOTER}",
        f"sha256 = '{noise(64, '0123456789abcdef')}'",
        f"integrity: sha512-{noise(86)}==",
        "include/flashinfer/attention/hopper/quantization/MainloopSparse90",
    ],
)
def test_placeholders_and_lookalikes_are_no_finding(line):
    assert judge("secrets", make_change(after={"a.py": f"{line}\n"})).verdict == "PASS"
    assert Redactor().mask(line) == line


def test_a_value_that_may_be_made_up_is_low_and_still_masked():
    files = {"a.py": f"t = 'ghp_{string.ascii_lowercase}{string.digits}'\n", "tests/b.py": f"secret = '{noise(24)}'\n"}
    judgement = judge("secrets", make_change(after=files))
    assert [(one.severity, one.citation.quote) for one in judgement.defects] == [
        ("LOW", "t = '"),
        ("LOW", "secret = '"),
    ]


@pytest.mark.parametrize(
    "text",
    [
        "\n".join(KEY),
        "\r\n".join(KEY),
        "\n".join([HEADER, "Proc-Type: 4,ENCRYPTED", "DEK-Info: AES-128-CBC,00", "", *KEY[1:]]),
        '{"private_key": "' + "\\n".join(KEY) + '"}',
        "\n".join(f'    "{line}\\n"' for line in KEY),
        "\n".join(f"{number:4} + {line}" for number, line in enumerate(KEY, 98)),
        "\n".join(KEY[:-1]),
    ],
)
def test_a_private_key_is_one_finding_and_its_whole_body_is_masked(text):
    assert lines(judge("secrets", make_change(after={"key": f"{text}\n"}))) == [1]
    masked = Redactor().mask(f"{text}\nand then\nsome more\nwords")
    assert not any(line[:12] in masked or line[-12:] in masked for line in BODY)
    assert masked.count("\n") == text.count("\n") + 3 and masked.endswith("words")


def test_a_line_of_a_key_is_masked_without_its_header():
    assert [Redactor().mask(f"+ {line}") for line in BODY[:-1]] == ["+ [redacted]"] * (len(BODY) - 1)


def test_a_key_replaced_under_its_old_header_is_found():
    change = make_change({"key": "\n".join([HEADER, "old", FOOTER])}, {"key": "\n".join(KEY)})
    (defect,) = judge("secrets", change).defects
    assert (defect.citation.line, defect.citation.quote) == (2, "")


def test_a_secret_that_is_removed_or_was_already_there_is_no_finding():
    old = f"a = 'ghp_{noise(36)}'\n"
    assert judge("secrets", make_change({"a": old, "b": old}, {"a": f"{old}b = 2\n", "b": "a = 1\n"})).verdict == "PASS"


def test_a_field_that_the_item_reads_is_searched():
    change = make_change(after=ONE_FILE, body=f"Run with ghp_{noise(36)}")
    (defect,) = judge("secrets", change, item={"reads": ["body"]}).defects
    assert (defect.citation.field, defect.citation.quote) == ("body", "Run with")


def test_spans_are_in_characters_whatever_comes_before():
    text = f"é\ud800 ghp_{noise(36)} end"
    assert [(secret.start, secret.end) for secret in find_secrets(text)] == [(3, 43)]
