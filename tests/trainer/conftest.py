import sys

import pytest

from sproutwatch_trainer.cli import main
from sproutwatch_trainer.datasets.loading import load_samples
from sproutwatch_trainer.synthetic.scene_sets import write_scenes


@pytest.fixture(scope="session")
def scenes_folder(tmp_path_factory):
    folder = tmp_path_factory.mktemp("scenes")
    write_scenes(folder, count=20, side_px=128, seed=7)
    return folder


@pytest.fixture(scope="session")
def scenes(scenes_folder):
    return load_samples([scenes_folder])


@pytest.fixture
def train(monkeypatch, capsys):
    """Run the command; return what it printed, or its error line."""

    def run(*arguments):
        monkeypatch.setattr(sys, "argv", ["sproutwatch-train", *map(str, arguments)])
        with pytest.raises(SystemExit) as ending:
            main()
        printed = capsys.readouterr()
        return ending.value.code or printed.out

    return run
