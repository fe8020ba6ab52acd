"""What one run leaves for the next: an artifact, believed only if this same workflow made it on a trusted event.

A comment would not do. Anyone with write access can edit it, or post as the same bot from a workflow of their own.
"""

import io
import logging
import zipfile
from itertools import islice
from pathlib import Path

from pydantic import ValidationError

from app.action.workflow import TRUSTED_EVENTS, WorkflowRun
from app.github.errors import NotFound
from app.github.repository import RepositoryApi
from graders.review import Review
from graders.value import Value

log = logging.getLogger(__name__)
FILE_NAME = "state.json"
_MOST_EXAMINED = 100


class State(Value):
    review: Review | None = None
    paused: bool = False
    asked_head: str | None = None
    """The commit of a draft that someone asked the model to review."""
    outsiders_spent_at: tuple[float, ...] = ()
    """When a run that someone without write access started has lately called the model."""


def load(api: RepositoryApi, run: WorkflowRun, number: int) -> State:
    """A lost state costs a full review and its waivers. It can never turn a check green."""
    actions = f"{api.path}/actions"
    listed = islice(api.session.pages(f"{actions}/artifacts", "artifacts", name=_name(number)), _MOST_EXAMINED)
    kept = [artifact for artifact in listed if not artifact.get("expired") and artifact.get("workflow_run")]
    workflow = api.session.get(f"{actions}/runs/{run.id}")["workflow_id"] if kept else None
    for artifact in sorted(kept, key=lambda one: (one["created_at"], one["id"]), reverse=True):
        try:
            maker = api.session.get(f"{actions}/runs/{artifact['workflow_run']['id']}")
            if maker["workflow_id"] == workflow and maker["event"] in TRUSTED_EVENTS:
                archive = zipfile.ZipFile(io.BytesIO(api.session.download(f"{actions}/artifacts/{artifact['id']}/zip")))
                return State.model_validate_json(archive.read(FILE_NAME))
        except (NotFound, zipfile.BadZipFile, KeyError, ValidationError) as error:
            log.warning("The last run's state cannot be read (%s), so this review starts afresh.", type(error).__name__)
            break  # an older one could bring back a withdrawn waiver
    return State()


def save(state: State, run: WorkflowRun, number: int, directory: Path) -> None:
    """The workflow's next step uploads it, even if this one fails."""
    path = directory / FILE_NAME
    directory.mkdir(parents=True, exist_ok=True)
    path.write_text(state.model_dump_json(), encoding="utf-8")
    run.set_output("state-name", _name(number))
    run.set_output("state-path", path)


def _name(number: int) -> str:
    return f"gradeline-state-{number}"
