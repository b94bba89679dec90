"""What is in a dish. Sheets, the page's form, the tables and the summary all follow this model."""

from dataclasses import dataclass
from typing import Annotated

from pydantic import BaseModel, ConfigDict, Field


@dataclass(frozen=True)
class Column:
    """How a field of the design is shown, and the other `headers` that a sheet may give it.

    Dishes that agree in every `factor` are replicates of each other.
    """

    title: str
    headers: tuple[str, ...] = ()
    factor: bool = False


class DishDesign(BaseModel):
    """The design of one dish. It belongs to the dish's name, as it may come before any picture."""

    model_config = ConfigDict(frozen=True, allow_inf_nan=False, defer_build=True)

    species: Annotated[str, Column("Species", ("crop",), factor=True)] = ""
    lot: Annotated[str, Column("Lot", ("seed lot", "batch"), factor=True)] = ""
    treatment: Annotated[str, Column("Treatment", factor=True)] = ""
    replicate: Annotated[str, Column("Replicate", ("rep", "replication"))] = ""
    seeds_sown: Annotated[
        int | None,
        Field(ge=1, le=100_000),
        Column("Seeds sown", ("seeds", "sown", "total seeds")),
    ] = None
    excluded: Annotated[str, Column("Left out because", ("exclude",))] = ""
    # The dish's own water contact, if it is not the experiment's.
    sown_at_s: float | None = None


COLUMNS = {
    name: column
    for name, field in DishDesign.model_fields.items()
    for column in field.metadata
    if isinstance(column, Column)
}
NUMBERS = tuple(name for name in COLUMNS if DishDesign.model_fields[name].annotation is not str)
FACTORS = tuple(name for name, column in COLUMNS.items() if column.factor)
# The columns that tables show under their own names.
LABELS = tuple(name for name in COLUMNS if name != "excluded")
