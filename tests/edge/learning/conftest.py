import shutil
from dataclasses import replace
from functools import partial

import pytest

from benchmarks.odd_species import KINDS
from benchmarks.review_learning import drawn, play_verdicts, right_answers
from sproutwatch.analysis.analyze import AnalysisOptions
from sproutwatch.analysis.count import count_photos
from sproutwatch.store.database import Store
from sproutwatch.vision.model import Model
from tests.edge.learning.reviewing import as_they_lie, results_of

# Any good model is wrong on these: the stubs are drawn as radicles, and the grit as beet seeds.
ODD = replace(KINDS["pale stubs"], stub_px=8, grit_share=0.2)


@pytest.fixture(scope="session")
def counted(tmp_path_factory):
    """Two folders of `count`, of three photos and of two, and the truth of them all."""
    folder, model = tmp_path_factory.mktemp("odd"), Model(threads=1)
    truths = drawn(ODD, [40], folder, seed=40, dishes=5)
    for out, names in (("three", list(truths)[:3]), ("two", list(truths)[3:])):
        photos = {name: folder / name / "0.jpg" for name in names}
        count_photos(photos, folder / out, model, AnalysisOptions()).close()
    return folder, truths


@pytest.fixture
def store(counted, tmp_path):
    return Store(shutil.copytree(counted[0] / "three", tmp_path / "three"))


@pytest.fixture
def answers(counted, store):
    return right_answers(results_of(store), counted[1])[0]


@pytest.fixture
def review(store, answers):
    """Gives the right verdict on so many finds."""
    return partial(play_verdicts, store, results_of(store), answers, order=as_they_lie)
