from textwrap import dedent

from graders.rules.stale import RULE
from tests.builders import make_change, run_rule


def judge(before, after=None, renames=None, **pull):
    def plain(files):
        return {path: text and dedent(text).lstrip("\n") for path, text in (files or {}).items()}

    return run_rule(RULE, make_change(plain(before), plain(after), renames, **pull))


def outcome(judgement):
    """Each reported place, followed by LOW where it is so; or "lead" if there are only leads."""
    places = [
        f"{place.path}:{place.line}{' LOW' if defect.severity else ''}"
        for defect in judgement.defects
        for place in defect.related
    ]
    return places or (["lead"] if judgement.leads else [])


def found(before, after=None, renames=None, **pull):
    return outcome(judge(before, after, renames, **pull))
