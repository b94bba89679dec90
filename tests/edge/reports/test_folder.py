import json
import subprocess
import sys
from html.parser import HTMLParser

import pytest

from sproutwatch.germination.counting import CountSchedule
from sproutwatch.germination.indices import INDEX_NAMES
from sproutwatch.reports.summary import main, write_outputs, write_summary
from sproutwatch.results.builder import load_results
from sproutwatch.results.summary import read_summary
from sproutwatch.store import experiments
from sproutwatch.store.state import Folder
from support.stores import START_S, Sown, command, make_store, random_dishes, rows_of

ONSETS_H = [10, 12, 12, 20, 30, None]


class Page(HTMLParser):
    def __init__(self, path):
        super().__init__()
        self.tags, self.text = [], ""
        self.feed(path.read_text(encoding="utf-8"))

    def handle_starttag(self, tag, attributes):
        self.tags.append((tag, dict(attributes)))

    def handle_data(self, data):
        self.text += data


def write(store, schedule=None):
    results = load_results(store, experiments.find_experiment(store))
    write_outputs(store, results, store.folder, schedule)
    return results


@pytest.fixture
def uneven(tmp_path):
    """Dishes with their own ends and phases, one with no count, and one that is not there."""
    dishes = {
        "A1": Sown(ONSETS_H, "water"),
        "A2": Sown(ONSETS_H, "water", seen_h=(0, 25)),
        "A3": Sown(ONSETS_H, "salt"),
        "A4": Sown(ONSETS_H, "salt", too_small=True),
        "B1": Sown([None] * 5, "salt"),
    }
    store = make_store(tmp_path, dishes)
    design = experiments.read_designs(store, "20260504-bench")["A3"]
    changed = {
        "A3": design.model_copy(update={"sown_at_s": START_S - 1000, "seeds_sown": 7}),
        "C4": design,
    }
    experiments.write_designs(store, "20260504-bench", changed)
    return store


def test_tables_hold_the_known_onsets_and_the_pipelines_indices(uneven):
    results = write(uneven)
    seeds, dishes = (rows_of(uneven.folder / name) for name in ("seeds.csv", "dishes.csv"))
    assert ",".join(seeds[0]).startswith(
        "dish,seed,x,y,germinated,last_ungerminated_h,germinated_h"
    )
    assert list(dishes[0])[:48] == ["dish", "seeds", "germinated", *INDEX_NAMES]
    assert [row["counted_h"] for row in seeds[:6]] == ["10", "12", "12", "20", "30", ""]
    assert float(dishes[0]["mean_germ_time"]) == 16.8
    assert float(dishes[0]["earliest_mean_germ_time"]) == 15.8
    for dish, row in zip(results.dishes, dishes, strict=False):
        for name in set(INDEX_NAMES) - {"peak_germ_time"}:
            assert (float(row[name]) if row[name] else None) == pytest.approx(dish.indices[name])
    stated = [(r["dish"], r["seeds"], r["until"], r["time_zero"]) for r in dishes]
    assert stated == [
        ("A1", "6", "48", "assumed"),
        ("A2", "6", "25", "assumed"),
        ("A3", "6", "48.283333333", "confirmed"),
        ("A4", "", "", "assumed"),
        ("B1", "5", "48", "assumed"),
        ("C4", "", "", ""),
    ]
    assert (dishes[2]["seeds_sown"], dishes[2]["flags"]) == ("7", "seed_count_differs")
    assert (dishes[4]["germ_percent"], dishes[4]["mean_germ_time"]) == ("0", "")
    assert dishes[5]["flags"] == "not_found"


@pytest.mark.parametrize(
    "schedule", [CountSchedule(), CountSchedule(12, 40, "d"), CountSchedule(unit="d")]
)
def test_indices_of_counts_csv_are_those_of_dishes_csv(uneven, schedule):
    write(uneven, schedule)
    again = rows_of(command("indices", uneven.folder / "counts.csv").stdout)
    for ours, theirs in zip(rows_of(uneven.folder / "dishes.csv"), again, strict=True):
        for name in ("dish", "seeds", "germinated", *INDEX_NAMES, "t50_sown", "until"):
            assert ours[name] == theirs[name], (ours["dish"], name)


def test_counts_that_rise_to_the_end_are_not_taken_for_running_totals(tmp_path):
    write(make_store(tmp_path, {"A1": Sown([9, 10, 11, 12, 12] + [None] * 20)}, hours=12))
    assert rows_of(command("indices", tmp_path / "counts.csv").stdout)[0]["germinated"] == "5"


def test_daily_counts_say_what_they_leave_out(uneven):
    write(uneven, CountSchedule(24, 48, "d"))
    first, second = rows_of(uneven.folder / "dishes.csv")[:2]
    assert (first["mean_germ_time"], first["count_every"], first["until"]) == ("1.2", "1", "2")
    assert second["until"] == "1" and "ended_early" in second["flags"]
    write(uneven, CountSchedule(until_h=24))
    first = rows_of(uneven.folder / "dishes.csv")[0]
    assert first["germinated"] == "4" and "germinated_later" in first["flags"]


def test_the_report_stands_alone_in_order_and_keeps_text_as_text(tmp_path):
    dishes = random_dishes(["=1+1", "<script>x</script>"], 6, 20, count=4)
    write(make_store(tmp_path, dishes, last_frame=None, name="<b>trial"))
    page = Page(tmp_path / "report.html")
    headings = ["Germination so far", "Curves", "The dishes", "Gaps and flags", "All indices"]
    places = [page.text.index(f"\n{heading}\n") for heading in [*headings, "Methods"]]
    assert places == sorted(places)
    for words in ("<script>x</script> − =1+1", "<b>trial", "made-up", "vigour", "no compliance"):
        assert words in page.text
    assert "script" not in dict(page.tags)
    links = [a[key] for _, a in page.tags for key in ("src", "href") if key in a]
    assert len(links) == 4 and all(link.startswith("data:image/jpeg") for link in links)
    row = rows_of(tmp_path / "dishes.csv")[0]
    assert (row["treatment"], row["status"]) == ("'=1+1", "so far")


@pytest.mark.parametrize("harm", ["missing", "damaged", "pruned"])
def test_a_lost_picture_costs_only_the_picture(tmp_path, harm):
    store = make_store(tmp_path, {"A1": Sown(ONSETS_H)})
    (tmp_path / "bench.jpg").write_bytes(b"not it")
    if harm != "damaged":
        (tmp_path / "bench.jpg").unlink()
    store.execute("UPDATE frames SET pruned = ?", harm == "pruned")
    write(store)
    text = Page(tmp_path / "report.html").text
    assert harm in text and "5 of 6" in text and str(tmp_path) not in text


@pytest.mark.parametrize(
    ("dishes", "hours", "said"),
    [
        ({}, 3, "No dish with seeds"),
        ({"A1": Sown([None] * 5, "water")}, 0, "no counting time"),
        ({"A1": Sown([None] * 5, "a"), "A2": Sown([None] * 5, "b")}, 9, "0 of 5"),
    ],
)
def test_an_experiment_with_nothing_to_show_says_so(tmp_path, dishes, hours, said):
    path = write_summary(make_store(tmp_path, dishes, hours, last_frame=None), "20260504-bench")
    text = Page(path.with_name("report.html")).text
    assert said in text and "nan" not in text and "None" not in text.replace("\nNone.", "")
    assert len(read_summary(path).all_dishes) == len(dishes)


def test_undated_frames_get_no_dates(tmp_path):
    store = make_store(tmp_path, {"A1": Sown(ONSETS_H)})
    Folder.update(store, dated=False)
    for path in write_summary(store, "20260504-bench").parent.iterdir():
        assert "2026-05" not in path.read_text(encoding="utf-8")


def test_nights_widen_intervals_and_are_shown(tmp_path):
    store = make_store(tmp_path, {"A1": Sown([18, 19, 20, 21])}, dark=lambda h: h % 24 > 16)
    write(store)
    (row,) = rows_of(tmp_path / "dishes.csv")
    assert (row["earliest_mean_germ_time"], row["mean_germ_time"]) == ("16", "24")
    text = Page(tmp_path / "report.html").text
    assert "24.0 (16.0)" in text and "between 16.0 and 24.0 h" in text


def test_the_child_writes_strict_json_with_statistics(tmp_path):
    make_store(tmp_path, random_dishes(["water", "salt"], 8, 20, count=6), id="one")
    child = [sys.executable, "-m", "sproutwatch.reports.summary", tmp_path, "one"]
    subprocess.run(child, check=True)
    folder = tmp_path / "summaries/one"
    names = {"seeds.csv", "dishes.csv", "counts.csv", "radicles.csv", "summary.json", "report.html"}
    assert {path.name for path in folder.iterdir()} == names
    content = (folder / "summary.json").read_bytes()
    summary = json.loads(content, parse_constant=pytest.fail)
    assert (summary["schema"], summary["rig"], summary["captures"]) == (1, "bench", 49)
    assert [len(dish["onsets"]) for dish in summary["dishes"]] == [8] * 6
    assert [t["dishes"] for t in summary["statistics"]["treatments"]] == [3, 3]
    assert read_summary(folder / "summary.json").to_json() == content


def test_the_child_fails_in_one_line(tmp_path):
    make_store(tmp_path, {}, 1, id="one")
    with pytest.raises(SystemExit, match=r"^no experiment is called 'two'.*$"):
        main([str(tmp_path), "two"])
    (tmp_path / "summaries").write_text("in the way")
    with pytest.raises(SystemExit, match=r"^.*Not a directory.*$"):
        main([str(tmp_path), "one"])
