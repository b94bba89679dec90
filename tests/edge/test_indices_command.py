import csv
import io
import json
import subprocess
import sys
from pathlib import Path

import numpy as np
import pytest
from typer.testing import CliRunner

from sproutwatch.cli import app
from sproutwatch.errors import SproutwatchError
from sproutwatch.germination.indices import INDEX_NAMES
from sproutwatch.util.tables import csv_text, write_workbook

CASES = json.loads((Path(__file__).parent / "germination/cases.json").read_text())
DOCS = (Path(__file__).parents[2] / "docs/indices.md").read_text(encoding="utf-8")
CLEAN = "dish,seeds,12h,24h,36h,48h\nA,20,0,6,8,2\nB,10,1,5,0,1\n"
LONG = (
    "dish,seeds,Time (h),count\nA,20,12,0\nB,10,12,1\nA,20,24,6\nB,10,24,5\n"
    "A,20,48,2\nB,10,36,0\nA,20,36,8\nB,10,48,1\n"
)


@pytest.fixture
def run(tmp_path):
    def run(table, *options):
        path = table if isinstance(table, Path) else tmp_path / "counts.csv"
        if path is not table:
            path.write_text(table, encoding="utf-8")
        result = CliRunner().invoke(app, ["indices", str(path), *options], catch_exceptions=False)
        assert result.exit_code == 0, result.output
        return list(csv.DictReader(io.StringIO(result.stdout)))

    return run


@pytest.mark.parametrize("case", CASES, ids=lambda case: case["name"])
def test_agrees_with_germinationmetrics(run, case):
    header = ["seeds", *case["times"]]
    (row,) = run(csv_text(header, [[case["seeds"], *case["counts"]]]))
    for name, expected in case["expected"].items():
        found = [float(text) for text in row[name].split(";") if text]
        wanted = [] if expected is None else np.atleast_1d(expected).tolist()
        assert found == pytest.approx(wanted, rel=1e-9, abs=1e-12), name
    totals = csv_text(header, [[case["seeds"], *np.cumsum(case["counts"])]])
    assert run(totals, "--cumulative") == [row]


@pytest.mark.parametrize(
    ("table", "options"),
    [
        (LONG, []),
        (CLEAN + "Total,30,1,11,8,3\n", []),
        (LONG.replace("B,10,36,0\n", ""), ["--blanks", "zero"]),
        (CLEAN.replace(",0,", ",,"), ["--blanks", "zero"]),
        (
            CLEAN.replace("12h,24h,36h,48h", "12,24,36,48"),
            ["--table-unit", "h"],
        ),
        (CLEAN.replace("24h", "Day01").replace("48h", "2 days"), []),
        (
            "\ufeffTrial\n\ndish;SEEDS;0,5d;1d;1,5d;2d\nA;20;0;6,0;8;2\n;;\nB;10;1;5;0;1\n",
            ["--unit", "h"],
        ),
        ("dish,48h,0h,12h,24h,36h,Total Seeds\nA,2,0,0,6,8,20\nB,1,0,1,5,0,10\n", []),
    ],
)
def test_other_spellings_give_the_clean_result(run, table, options):
    assert run(table, *options) == run(CLEAN)


def test_a_workbook_gives_the_clean_result(run, tmp_path):
    rows = [["A", 20, 0, 6, 8, 2], ["B", 10, 1, 5, 0, 1]]
    write_workbook(tmp_path / "c.xlsx", {"counts": (["dish", "seeds", 12, 24, 36, 48], rows)})
    assert run(tmp_path / "c.xlsx", "--table-unit", "h") == run(CLEAN)


def grid(row):
    return row["time_unit"], row["count_every"], row["until"]


def test_every_row_states_its_grid(run):
    assert grid(run(CLEAN)[0]) == ("h", "12", "48")
    assert grid(run(CLEAN, "--until", "40h")[0]) == ("h", "12", "36")
    assert grid(run("seeds,1,2,5\n9,1,4,2\n")[0]) == ("unstated", "at 1 2 5", "5")


def test_options_give_the_literatures_daily_counts(run):
    daily = run("dish,seeds,Day1,Day2\nA,20,6,10\nB,10,6,1\n", "--partial")
    assert run(CLEAN, "--count-every", "24h", "--unit", "d") == daily


def test_a_dish_that_was_not_counted_has_its_own_grid(run):
    rows = run(CLEAN.replace("8,2", "8,") + "C,9,,,,\n", "--blanks", "uncounted", "--partial")
    assert [(r["germinated"], r["until"]) for r in rows] == [("14", "36"), ("7", "48"), ("", "")]


@pytest.mark.parametrize(
    ("table", "options", "message"),
    [
        (CLEAN.replace(",5,", ",-5,"), [], "row 3: -5 in column '24h' is negative"),
        (CLEAN.replace(",5,", ",2.5,"), [], "row 3: .* not a whole number"),
        (CLEAN.replace(",5,", ",9,"), [], "row 3: more seeds .* than the 10 sown$"),
        (CLEAN.replace(",5,", ",,"), [], "row 3: no count at '24h'.*--blanks"),
        (CLEAN.replace("B,10", "B,"), [], "row 3: the number of seeds is missing"),
        (CLEAN, ["--cumulative"], "row 2: the cumulative count falls at '48h'"),
        ("seeds,1,2,3\n10,4,8,9\n", [], "row 2: more seeds.*--cumulative"),
        ("seeds,1,2,3,4\n50,1,3,4,4\n", [], "row 2: the counts never fall.*--partial"),
        ("seeds,0,1\n10,2,1\n", [], "row 2: .*time zero"),
        (CLEAN.replace("48h", "Dya 2"), [], "headed 'Dya 2'"),
        (CLEAN.replace("12h", "Day 0.5 (Mon)"), [], "headed 'Day 0.5"),
        (CLEAN.replace("48h", "n/a"), [], "headed 'n/a'"),
        (CLEAN.replace("48h", "1d"), [], "'24h' and '1d' are one time"),
        (CLEAN.replace("48h", "48"), [], "some times have a unit"),
        ("seeds,1,2\n10,2,1\n", ["--unit", "d"], "--table-unit"),
        ("seeds,1,2\n10,2,1\n", ["--count-every", "24h"], "--table-unit"),
        (CLEAN, ["--count-every", "24"], "not a duration"),
        (CLEAN, ["--count-every", "18h"], "counts that were not made"),
        (CLEAN, ["--until", "3d"], "counts that were not made"),
        (LONG + "A,20,48,1\n", [], "row 10: .*same labels and time"),
        (LONG.replace("B,10,48", "B,11,48"), [], "row 9: the number of seeds differs"),
        (LONG.replace("B,10,36,0\n", ""), [], "no count at '36h'"),
        ("dish,seeds,1\n", [], "no rows"),
        ("dish,seeds\nA,5\n", [], "no columns headed by a time"),
        pytest.param("seeds,1\n" + "1,1\n" * 100_001, [], "limit is 100,000", id="too many"),
    ],
)
def test_refusals_name_the_cause(run, table, options, message):
    with pytest.raises(SproutwatchError, match=message):
        run(table, *options)


def test_a_doubt_goes_to_standard_error_and_a_formula_stays_text(tmp_path):
    path = tmp_path / "counts.csv"
    path.write_text("treatment,seeds,24h,48h\n=1+1,90,15,57\n")
    command = [sys.executable, "-m", "sproutwatch", "indices", path]
    done = subprocess.run(command, capture_output=True, text=True, check=True)
    assert done.stdout.splitlines()[1].startswith("'=1+1,90,72,80,")
    assert "like running totals" in done.stderr


def test_hill_fits_on_request(run):
    good, bad = run("seeds,1,2,3,4,5,6\n20,0,2,12,2,0,0\n20,0,0,0,0,0,0\n", "--hill")
    assert float(good["hill_a"]) == pytest.approx(80, abs=2)
    assert (bad["hill_a"], bad["hill_reason"]) == ("", "no seed germinated")


def test_comparison_with_coarser_counts(run):
    rows = [
        r for r in run(CLEAN, "--compare") if (r["dish"], r["index"]) == ("A", "mean_germ_time")
    ]
    found = [(r["coarse_every"], r["value"], r["coarse_value"], r["difference"]) for r in rows]
    assert found == [("12", "33", "33", "0"), ("24", "33", "39", "6")]


def test_every_index_and_column_is_documented(run):
    assert [name for name in INDEX_NAMES if f"\n| `{name}` |" not in DOCS] == []
    columns = [*run(CLEAN, "--hill")[0], *run(CLEAN, "--compare")[0]]
    assert [name for name in columns if name != "dish" and f"`{name}`" not in DOCS] == []
