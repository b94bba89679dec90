"""The tables of one row: what kind of folder this is, and how far the daemon has got."""

from typing import Any, ClassVar, TypeVar

from pydantic import BaseModel, ConfigDict

from sproutwatch.germination.counting import CountSchedule
from sproutwatch.store.database import Store

_State = TypeVar("_State", bound="State")


class State(BaseModel):
    """The one row of `table`, with a field for each column. What is unset reads as its default."""

    model_config = ConfigDict(extra="forbid", frozen=True, defer_build=True)
    table: ClassVar[str]

    @classmethod
    def read(cls: type[_State], store: Store) -> _State:
        rows = store.rows(f"SELECT * FROM {cls.table}")
        stored = dict(rows[0]) if rows else {}
        return cls(**{column: value for column, value in stored.items() if value is not None})

    @classmethod
    def update(cls, store: Store, **changes: Any) -> None:
        with store.transaction():
            changed = cls(**dict(cls.read(store)) | changes)
            store.execute(f"DELETE FROM {cls.table}")
            store.insert(cls.table, changed.model_dump())


class Folder(State):
    """Whose data this is: a rig's, the demo's, or that of a `recording` of pictures elsewhere."""

    table = "folder"
    rig: str = ""
    default_rig: str = ""
    demo: bool = False
    recording: bool = False
    # False where pictures are timed by their numbers, so that instants mean nothing.
    dated: bool = True
    # What `analyze` was last told: how to count, and --sown-at.
    schedule: CountSchedule = CountSchedule()
    sown_at_option_s: float | None = None
    # In a backup, a digest of the edits that it held when it was made.
    backed_up_edits: str = ""


class Cursor(State):
    """The experiment being followed, the last frame dealt with, and the revision announced."""

    table = "cursor"
    experiment: str | None = None
    frame: int = 0
    revision: int = 0
    last_good_frame_s: float | None = None


class Setup(State):
    """The fields of `Layout` that were chosen on the page, which override the settings file."""

    table = "setup"
    choices: dict[str, Any] = {}


class Preview(State):
    """The page counts up `asked`, and the daemon answers with a picture or a `problem`."""

    table = "preview"
    asked: int = 0
    answered: int = 0
    at_s: float = 0
    after_frame: int = 0
    problem: str = ""

    @property
    def waiting(self) -> bool:
        return self.asked > self.answered


class ExposureLocks(State):
    """The camera settings to which an experiment keeps, one set for each kind of light."""

    table = "exposure_locks"
    experiment: str = ""
    backend: str = ""
    locks: list[Any] = []


class InstalledModels(State):
    """File names under `models/`. The last is in use."""

    table = "installed_models"
    files: list[str] = []


class Discovery(State):
    """The dishes that Home Assistant has been told of, and those that it may not know are gone."""

    table = "discovery"
    dishes: list[str] = []
    gone: list[str] = []
