import pytest

from sproutwatch.errors import SproutwatchError
from sproutwatch.reports.summary import write_summary
from support.stores import Sown, command, make_store, rows_of, study_of


def rig(folder, name, delays_h, every_h=1):
    """Two dishes of each treatment, an hour apart."""
    dishes = {
        f"{row}{column}": Sown([hour + delay_h + column for hour in (8, 10, 12, 14)], treatment)
        for row, (treatment, delay_h) in zip("ABC", delays_h.items(), strict=False)
        for column in (1, 2)
    }
    return make_store(folder / name, dishes, 36, every_h, rig=name)


def test_rigs_are_blocks_and_an_experiment_met_twice_counts_once(tmp_path):
    rig(tmp_path, "cold", {"water": 10, "salt": 14})
    pulled = write_summary(rig(tmp_path, "warm", {"water": 0, "salt": 4}), "20260504-warm")
    sources = tmp_path / "cold", tmp_path / "warm", pulled.parent.parent, pulled
    formats = ("--format", "tests,report")
    assert "8 dishes" in command("compare", *sources, "--out", tmp_path, *formats).stdout
    rows = rows_of(tmp_path / "tests.csv")
    pair = next(row for row in rows if row["measure"] == "mean_germ_time_h" and row["first"])
    assert float(pair["difference"]) == pytest.approx(4) and float(pair["p"]) < 0.001
    assert "20260504-cold" in (tmp_path / "report.html").read_text(encoding="utf-8")


def test_confounding_and_different_models_and_grids_are_said(tmp_path):
    rig(tmp_path, "one", {"water": 0})
    rig(tmp_path, "two", {"salt": 4}, every_h=2).execute(
        "UPDATE frame_detections SET model = 'other'"
    )
    printed = command("compare", tmp_path / "one", tmp_path / "two").stdout
    for words in (
        "confounded with rig",
        "different models (made-up, other)",
        "intervals differ, up to 2 h",
        "pool them: one, two",
    ):
        assert words in printed


def test_species_under_one_treatment_are_not_pooled_unless_asked(tmp_path):
    store = rig(tmp_path, "one", {"water": 0, "salt": 4})
    store.execute("UPDATE designs SET species = iif(dish LIKE '_1', 'maize', 'rye')")
    names = [group.treatment for group in study_of(store).statistics.treatments]
    assert names == ["maize / water", "rye / water", "maize / salt", "rye / salt"]
    assert "salt − water" in command("compare", store.folder, "--by", "treatment").stdout


def test_nothing_to_compare_is_an_error(tmp_path):
    with pytest.raises(SproutwatchError, match="holds neither"):
        command("compare", tmp_path)
    make_store(tmp_path, {"A1": Sown([3] * 4)}, 8)
    with pytest.raises(SproutwatchError, match="no dish has a treatment"):
        command("compare", tmp_path)
    with pytest.raises(SproutwatchError, match="no experiment is called typo"):
        command("compare", tmp_path, "--experiment", "typo")
