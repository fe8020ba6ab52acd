from contextlib import ExitStack

import pytest

from tests.pull_harness import desk_in


@pytest.fixture
def make_desk(tmp_path):
    with ExitStack() as stack:
        yield lambda *checklist, **options: stack.enter_context(desk_in(tmp_path, *checklist, **options))


@pytest.fixture
def desk(make_desk):
    """A repository on the fake GitHub, whose checklist has rules only."""
    return make_desk()
