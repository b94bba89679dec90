from xml.etree import ElementTree

import cv2
import numpy as np
import pytest
from openpyxl import load_workbook
from scipy import stats

from sproutwatch.errors import SproutwatchError
from sproutwatch.germination.counting import CountSchedule
from sproutwatch.reports.exports import FORMATS, Needs, export
from sproutwatch.reports.figures.overlays import GERMINATED_RGB
from sproutwatch.reports.figures.video import TimeLapse
from sproutwatch.reports.summary import write_summary
from support.stores import Sown, command, make_store, random_dishes, rows_of, study_of

TREATMENTS = ["=1+1", "<script>", "_$a$"]


@pytest.fixture(scope="module")
def exported(tmp_path_factory):
    folder = tmp_path_factory.mktemp("exported")
    make_store(folder, random_dishes(TREATMENTS, 12, 16, count=9), id="one")
    command("export", "--data", folder, "--out", folder / "out")
    return folder / "out"


def test_all_but_the_videos_are_written_by_default(exported):
    wanted = {f.file_name for f in FORMATS.values() if f.needs is not Needs.PICTURES}
    assert {path.name for path in exported.iterdir()} == wanted
    assert (exported / "curves.pdf").read_bytes().count(b"/Type /Page ") == 5


def test_every_table_states_its_grid_end_time_zero_and_status(exported):
    for path in exported.glob("*.csv"):
        row = rows_of(path)[0]
        stated = [row[name] for name in ("count_every", "until", "time_zero", "status")]
        assert stated == ["1", "48", "assumed", "final"], path.name
        assert "time_zero_assumed" in row["flags"]


def test_treatments_stay_text_in_the_workbook_and_the_figure(exported):
    cells = [c for sheet in load_workbook(exported / "results.xlsx") for row in sheet for c in row]
    assert set(TREATMENTS) <= {cell.value for cell in cells}
    assert "f" not in {cell.data_type for cell in cells}
    assert set(TREATMENTS) <= set(ElementTree.parse(exported / "curves.svg").getroot().itertext())


def test_treatment_means_are_those_of_the_dishes_and_pairs_are_welchs(exported):
    dishes, measures = rows_of(exported / "dishes.csv"), rows_of(exported / "measures.csv")
    for row in rows_of(exported / "treatments.csv"):
        if row["name"] in ("mean_germ_time", "germ_uncertainty", "germ_percent"):
            own = [float(d[row["name"]]) for d in dishes if d["treatment"] == row["treatment"]]
            assert float(row["mean"]) == pytest.approx(np.mean(own))
    pair = next(
        r for r in rows_of(exported / "tests.csv") if r["measure"] == "t50_h" and r["first"]
    )
    groups = [
        [float(row["t50_h"]) for row in measures if row["treatment"] == pair[side]]
        for side in ("first", "second")
    ]
    assert float(pair["p"]) == pytest.approx(stats.ttest_ind(*groups, equal_var=False).pvalue)


def test_days_change_the_times_and_not_the_tests(exported, tmp_path):
    formats = ("--format", "tests,treatments")
    command("export", "--data", exported.parent, "--out", tmp_path, "--unit", "d", *formats)
    for hours, days in zip(*(rows_of(f / "tests.csv") for f in (exported, tmp_path)), strict=True):
        assert hours["p"] == days["p"]
        if hours["difference"] and hours["measure"] != "germ_percent":
            assert float(days["difference"]) == pytest.approx(float(hours["difference"]) / 24)
    hours, days = (
        next(float(r["mean"]) for r in rows_of(f / "treatments.csv") if r["name"] == "t50_farooq")
        for f in (exported, tmp_path)
    )
    assert days == pytest.approx(hours / 24)


@pytest.mark.parametrize(
    ("schedule", "wanted"),
    [
        (CountSchedule(), [(9, 10, 2), (16, 24, 1), (29, 30, 1), (40, np.inf, 1)]),
        (CountSchedule(until_h=26), [(9, 10, 2), (16, 24, 1), (26, np.inf, 2)]),
        (CountSchedule(12, unit="d"), [(0, 0.5, 2), (0.5, 1, 1), (1, 1.5, 1), (1.5, np.inf, 1)]),
    ],
)
def test_drcte_gets_the_intervals(tmp_path, schedule, wanted):
    store = make_store(
        tmp_path, {"A1": Sown([10, 10, 20, 30, None])}, dark=lambda h: h % 24 > 16 or h == 48
    )
    rows = rows_of(export(study_of(store, schedule), "drcte", tmp_path))
    found = [[float(row[name]) for name in ("timeBef", "timeAf", "count")] for row in rows]
    assert np.array(found) == pytest.approx(np.array(wanted), abs=0.01)


def test_counts_for_r_share_one_grid_and_coarser_counts_are_compared(tmp_path):
    dishes = {"A1": Sown([5, 7, 13, 30]), "A2": Sown([5, 7, 13, 30], seen_h=(0, 26))}
    study = study_of(make_store(tmp_path, dishes))
    rows = rows_of(export(study, "germinationmetrics", tmp_path))
    assert [list(row)[-1] for row in rows] == ["26h", "26h"] and "NA" not in rows[1].values()
    rows = rows_of(export(study, "intervals", tmp_path))
    means = [r for r in rows if (r["dish"], r["index"]) == ("A1", "mean_germ_time")]
    found = [(r["coarse_every"], r["value"], r["coarse_value"]) for r in means]
    assert found == [("6", "13.75", "16.5"), ("12", "13.75", "21"), ("24", "13.75", "30")]


def test_a_summary_gives_the_same_tables_as_its_store(tmp_path):
    store = make_store(tmp_path, random_dishes(["a", "b"], 6, 16, count=4), id="one")
    path = write_summary(store, "one")
    command("export", "--summary", path, "--out", tmp_path, "--format", "dishes,seeds,report")
    for name in ("dishes.csv", "seeds.csv"):
        assert (tmp_path / name).read_bytes() == path.with_name(name).read_bytes()


@pytest.mark.parametrize("name", ["video", "webm"])
def test_the_video_shows_seeds_turning_and_dims_a_gap(tmp_path, name):
    store = make_store(tmp_path, {"A1": Sown([3, 3, 3, 3, 3])}, 8, dark=lambda hour: hour == 6)
    video = cv2.VideoCapture(str(export(study_of(store), name, tmp_path)))
    frames = [video.read()[1][..., ::-1].astype(int) for _ in range(9)]
    assert not video.read()[0]
    blue = [(np.abs(rgb - GERMINATED_RGB).max(axis=2) < 40).sum() > 200 for rgb in frames]
    assert blue == [False] * 3 + [True] * 3 + [False] + [True] * 2


def test_a_video_without_pictures_is_refused(tmp_path):
    study = study_of(make_store(tmp_path, {"A1": Sown([3] * 5)}, 4))
    (tmp_path / "bench.jpg").unlink()
    with pytest.raises(SproutwatchError, match="pruned or moved"):
        list(TimeLapse(*study.evidence).frames())


@pytest.mark.parametrize(
    ("options", "cause"),
    [
        (["--format", "gif"], "no format 'gif'"),
        (["--count-every", "90m"], "multiple of the 1 h"),
        (["--count-every", "2d", "--until", "1d"], "before the first count"),
        (["--until", "7"], "not a duration"),
        (["--run", "2"], "no run 2"),
    ],
)
def test_what_cannot_be_exported_is_named(exported, tmp_path, options, cause):
    with pytest.raises(SproutwatchError, match=cause):
        command("export", "--data", exported.parent, "--out", tmp_path, *options)
    assert not list(tmp_path.iterdir())


def test_an_experiment_with_no_dish_exports_empty_tables(tmp_path):
    make_store(tmp_path, {}, 2)
    command("export", "--data", tmp_path, "--out", tmp_path / "out")
    assert rows_of(tmp_path / "out/dishes.csv") == []
    assert not (tmp_path / "out/curves.svg").exists()


def test_results_are_not_final_while_pictures_wait_to_be_analysed(tmp_path):
    store = make_store(tmp_path, {"A1": Sown([3, 7, None])}, hours=8)
    assert study_of(store).summaries[0].status == "final"
    store.execute("DELETE FROM frame_detections WHERE frame > 6")
    command("export", "--data", tmp_path, "--out", tmp_path / "out", "--format", "dishes")
    [dish] = rows_of(tmp_path / "out/dishes.csv")
    assert (dish["germinated"], dish["status"]) == ("1", "so far")


def test_recounting_our_own_counts_names_the_dish_and_keeps_the_grids_apart(exported):
    with pytest.raises(SproutwatchError, match="not made: A1 was counted at"):
        command("indices", exported / "counts.csv", "--until", "7d")
    daily = command("indices", exported / "counts.csv", "--count-every", "1d", "--unit", "d")
    assert "first_count" not in rows_of(daily.stdout)[0]


def test_compare_warns_that_the_dishes_end_before_until(exported):
    assert "warning: A1, " in command("compare", exported.parent, "--until", "7d").stderr
