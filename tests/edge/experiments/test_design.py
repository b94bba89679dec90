from datetime import datetime, timezone

import pytest
from openpyxl import Workbook

from sproutwatch.design import DishDesign
from sproutwatch.errors import SproutwatchError
from sproutwatch.experiments.design_sheet import Sowing, read_design
from sproutwatch.store import experiments
from sproutwatch.store.database import Store
from sproutwatch.store.state import Folder
from support.stores import START_S, Sown, command, make_store, rows_of, study_of

CLEAN = "dish,treatment,seeds_sown,sown_at\nA1,water,5,2026-05-04 06:00\nA2,NaCl,6,\n"
STATED = {
    "A1": {"treatment": "water", "seeds_sown": 5, "sown_at": Sowing(START_S - 7200, False)},
    "A2": {"treatment": "NaCl", "seeds_sown": 6, "sown_at": None},
}


@pytest.fixture
def sheet(tmp_path):
    def write(text):
        (tmp_path / "design.csv").write_text(text, encoding="utf-8")
        return tmp_path / "design.csv"

    return write


@pytest.fixture
def store(tmp_path):
    dishes = {cell: Sown([4, 6, 8, 10, None]) for cell in ("A1", "A2")}
    store = make_store(tmp_path / "data", dishes, 16, id="one")
    Folder.update(store, recording=True)
    return store


def edit(store, *words):
    return command("experiment", *words, "--data", store.folder)


def test_a_sheet_is_read_as_people_save_it(sheet, tmp_path):
    saved = (
        "\ufeffSalt trial\n\nDISH;Treatment;Seeds;Sowing time\nA1;water;5,0;2026/05/04 06:00\n;;;\n"
    )
    book = Workbook()
    for row in (["Plate", "treatment", "sown", "sown at"], ["A1", "water", 5], ["A2", "NaCl", 6]):
        book.active.append(row)
    book.active["D2"] = datetime.fromisoformat("2026-05-04 06:00")
    book.save(tmp_path / "design.xlsx")
    assert read_design(tmp_path / "design.xlsx", timezone.utc).dishes == STATED
    for text in (CLEAN, saved + "A2; NaCl\u200b ;6;NA\nTotal;;11;\n"):
        assert read_design(sheet(text), timezone.utc).dishes == STATED


@pytest.mark.parametrize(
    ("text", "cause"),
    [
        ("dish,lot\nA1,x\na01,y\n", "row 3: dish a01 is listed twice"),
        ("dish,lot\n,x\n", "row 2: no dish is named"),
        ("dish,seeds\nA1,2.5\n", "row 2: 2.5 is not a possible number for seeds sown"),
        ("dish,sown at\nA1,04/05/2026 08:00\n", "row 2: .* year first"),
        ("dish,lot,treatmnet\nA1,x,y\n", "'treatmnet' meant to be 'treatment'"),
        ("lot,treatment\nx,y\n", "a column `dish`"),
    ],
)
def test_a_doubtful_sheet_is_refused(sheet, text, cause):
    with pytest.raises(SproutwatchError, match=cause):
        read_design(sheet(text), timezone.utc)


def test_slips_that_would_split_a_treatment_are_pointed_out(sheet):
    design = read_design(sheet("dish,treatment,notes\nA1,NaCl,\nA2,nacl,\nA3,,x\n"), timezone.utc)
    for words, warning in zip(
        ("'notes'", "for A3", "'NaCl' and 'nacl'"), design.warnings, strict=True
    ):
        assert words in warning


def test_a_design_is_applied_shown_and_corrected(store, sheet):
    result = edit(store, "design", sheet(CLEAN + "b04,NaCl,5,\n"), "--timezone", "UTC")
    assert "A2: 6 seeds sown, but 5 found" in result.stderr and "B4: the design" in result.stderr
    rows = rows_of(store.folder / "dishes.csv")
    assert [row["mean_germ_time"] for row in rows] == ["9", "7", ""]
    edit(store, "design", "--dish", "a1,A2", "--lot", "7")
    edit(store, "design", "--dish", "A1", "--sown-at", "")
    edit(store, "design", "--dish", "B4", "--forget")
    edit(store, "design", "--sown-at", "1h")
    rows = rows_of(store.folder / "dishes.csv")
    found = [(r["treatment"], r["lot"], r["mean_germ_time"], r["time_zero"]) for r in rows]
    assert found == [("water", "7", "8", "confirmed"), ("NaCl", "7", "8", "confirmed")]
    assert "2026-05-04 07:00 UTC" in edit(store, "design", "--timezone", "UTC").stdout


def test_an_impossible_sowing_time_changes_nothing(store, sheet):
    with pytest.raises(SproutwatchError, match=r"A2: the sowing time .* is after"):
        edit(store, "design", sheet("dish,lot,sown_at\nA1,x,\nA2,x,2026-06-04 08:00\n"))
    assert experiments.read_designs(store, "one") == {}


def test_an_ended_experiment_of_a_rig_is_changed_only_by_name(store, sheet):
    Folder.update(store, recording=False)
    with pytest.raises(SproutwatchError, match="--experiment one"):
        edit(store, "design", sheet(CLEAN))
    edit(store, "design", sheet(CLEAN), "--experiment", "one")
    assert experiments.read_designs(store, "one")["A2"].treatment == "NaCl"


def test_a_design_can_be_entered_before_any_picture(tmp_path, sheet):
    (tmp_path / "rig.toml").write_text('data_dir = "rig"')
    config = ("--config", tmp_path / "rig.toml")
    with pytest.raises(SproutwatchError, match="no picture yet"):
        command("experiment", "start", "--design", sheet("dish,sown_at\nA1,2h\n"), *config)
    command("experiment", "start", "--design", sheet("dish,lot\na1,7\n"), *config)
    command("experiment", "design", "--dish", "A1", "--species", "rye", *config)
    store = Store(tmp_path / "rig")
    (experiment,) = experiments.list_experiments(store)
    assert experiments.read_designs(store, experiment.id) == {
        "A1": DishDesign(species="rye", lot="7")
    }


def test_exclusions_have_reasons_and_can_be_undone(store):
    edit(store, "design", "--dish", "all", "--treatment", "water")
    edit(store, "exclude", "a1", "--seed", 5, "--reason", "cracked")
    edit(store, "exclude", "A1", "--seed", 1, "--reason", "grit")
    edit(store, "exclude", "A2", "--reason", "mould")
    edit(store, "include", "A1", "--seed", 1)
    first, second = rows_of(store.folder / "dishes.csv")
    assert (first["seeds"], first["seeds_found"], first["germ_percent"]) == ("4", "5", "100")
    assert second["dish_excluded"] == "mould"
    assert rows_of(store.folder / "seeds.csv")[4]["excluded"] == "cracked"
    assert study_of(store).statistics.treatments[0].seeds == 4
    edit(store, "include", "A1", "--seed", 5)
    edit(store, "include", "A2")
    assert study_of(store).statistics.treatments[0].seeds == 10
    for words, cause in ((["C1"], "no dish C1"), (["A1", "--seed", 6], "no seed 6")):
        with pytest.raises(SproutwatchError, match=cause):
            edit(store, "exclude", *words, "--reason", "why")
