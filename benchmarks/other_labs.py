"""`count` on other labs' photos, each lab by a second opinion that was trained without it.

python -m benchmarks.other_labs [RUNS]

RUNS is the folder that `make model` trained in. A lab's last stage is run unless it is there.
"""

import shlex
import subprocess
import sys
import tempfile
from pathlib import Path

from sproutwatch.analysis.analyze import AnalysisOptions
from sproutwatch.analysis.count import count_photos
from sproutwatch.reports.summary import write_outputs
from sproutwatch.results.builder import load_results
from sproutwatch.store.experiments import find_experiment
from sproutwatch.vision.model import Model
from sproutwatch.vision.opinion import SecondOpinion
from support.command import read_csv
from support.data import SHARED, STILLS

LABS = {
    "abryanda": ("sorghum-*", "rice-paper-*"),
    "seedruler": ("rice-water-*", "rice-pan*"),
    "ao": ("chili-*",),
}


def opinion_without(lab, runs):
    last = runs / f"without-{lab}"
    if not (last / "opinion.onnx").exists():
        without = " ".join(f"--without {shlex.quote(pattern)}" for pattern in LABS[lab])
        subprocess.run(["make", "last-stage", f"LAST={last}", f"WITHOUT={without}"], check=True)
    return SecondOpinion(last / "opinion.onnx", threads=1)


def counted(lab, model, out):
    """The rows of `seeds.csv` and of `dishes.csv`."""
    photos = {path.name: path for pattern in LABS[lab] for path in sorted(STILLS.glob(pattern))}
    store = count_photos(photos, out, model, AnalysisOptions())
    write_outputs(store, load_results(store, find_experiment(store)), out)
    return read_csv(out / "seeds.csv"), read_csv(out / "dishes.csv")


def main():
    sys.path.append(str(SHARED / "tools"))
    import score_stills

    runs, model, seeds = Path(sys.argv[1] if sys.argv[1:] else "runs"), Model(threads=1), []
    for lab in LABS:
        model.opinion = opinion_without(lab, runs)
        with tempfile.TemporaryDirectory() as out:
            own, dishes = counted(lab, model, Path(out))
        seeds += own
        for dish in dishes:
            print(f"{dish['dish']}: {dish['doubtful_seeds']} doubtful seeds {dish['flags']}")
    score_stills.show(score_stills.score(seeds))


if __name__ == "__main__":
    main()
