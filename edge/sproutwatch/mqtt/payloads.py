"""What is published. Instants are ISO 8601 in UTC, and a value that is undefined is null."""

from typing import Literal

from pydantic import BaseModel, ConfigDict, Field


class Payload(BaseModel):
    model_config = ConfigDict(allow_inf_nan=False, json_schema_serialization_defaults_required=True)

    schema_number: Literal[1] = Field(default=1, serialization_alias="schema")

    def encode(self) -> bytes:
        return self.model_dump_json(by_alias=True).encode()


class DishState(Payload):
    """A dish after one capture. Values are so far, and times are hours from its time zero."""

    experiment: str
    dish: str
    dish_id: str = Field(default="", description="Stays the same if the dish is renamed.")
    capture: int = Field(description="Counts from 1 in each experiment.")
    revision: int = Field(description="Rises when a person edits the experiment.")
    captured_at: str
    hours: float
    seeds: int | None = Field(description="Seeds tracked, less exclusions.")
    seeds_sown: int | None
    germinated: int | None
    provisional: int = Field(description="Of `germinated`, calls resting on the last frame or two.")
    germ_percent: float | None
    mean_germ_time: float | None
    t50_coolbear: float | None
    germ_uncertainty: float | None
    grid_h: float = Field(description="The usual step between the counts behind the indices.")
    end_h: float = Field(description="The last of those counts.")
    time_zero: Literal["assumed", "confirmed"]
    criterion_mm: float | None = Field(description="Null: any visible radicle counts.")
    treatment: str
    flags: list[str]


class SeedEvent(Payload):
    """A seed germinated, or an announced call changed. A repeat has the same id."""

    id: str
    type: Literal["germinated", "revised"]
    at: str
    experiment: str
    dish: str
    seed: int
    seed_id: str = Field(default="", description="Stays the same under another name or number.")
    last_ungerminated_h: float | None
    germinated_h: float | None = Field(description="Null if the call was withdrawn.")


class AlertEvent(Payload):
    """An alert opened or closed. A repeat has the same id."""

    id: str
    type: Literal["alert_opened", "alert_closed"]
    at: str
    kind: str
    message: str


class OpenAlert(BaseModel):
    kind: str
    message: str
    opened_at: str


class ExperimentStatus(BaseModel):
    id: str
    name: str
    running: bool
    captures: int


class DiskStatus(BaseModel):
    free_mb: int
    days_left: float


class Status(Payload):
    """The rig's health, published after each capture and whenever it changes."""

    rig: str
    at: str
    version: str
    interval_s: float
    experiment: ExperimentStatus | None
    last_good_frame_at: str | None
    night: bool = Field(description="The last frame analysed fell in the planned night.")
    next_capture_at: str
    frames_waiting: int = Field(description="Saved, but not yet analysed.")
    disk: DiskStatus
    provider: str | None
    model: str | None
    clock_synced: bool
    alerts: list[OpenAlert]
