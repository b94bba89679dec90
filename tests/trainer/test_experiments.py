import shutil

import numpy as np
import pytest

from sproutwatch.analysis.analyze import analyze_recording
from sproutwatch.analysis.recordings.reader import Recording, Shot
from sproutwatch.experiment import Correction, Layout, Verdict
from sproutwatch.experiments.criterion import set_criterion
from sproutwatch.results.builder import load_results
from sproutwatch.scenes.timelapse import Rig
from sproutwatch.store import experiments
from sproutwatch.store.database import Store
from sproutwatch.util.images import encode_jpeg, read_rgb
from sproutwatch.vision.detections import box_iou
from sproutwatch.vision.model import Model
from sproutwatch_trainer.datasets.loading import load_samples
from sproutwatch_trainer.datasets.names import dish_and_frame

HOURS = range(0, 48, 6)


@pytest.fixture(scope="module")
def analysed(tmp_path_factory):
    folder, rig = tmp_path_factory.mktemp("experiment"), Rig(seed=1, grid=(2, 1))
    shots = [Shot(folder / f"{hour}.jpg", 1.8e9 + hour * 3600, "") for hour in HOURS]
    for hour, shot in zip(HOURS, shots, strict=True):
        shot.path.write_bytes(encode_jpeg(rig.frame(hour)))
    recording = Recording(shots, "names", dated=True)
    analyze_recording(recording, folder / "out", Model(), Layout((2, 1))).close()
    return folder / "out"


@pytest.fixture
def store(analysed, tmp_path):
    return Store(shutil.copytree(analysed, tmp_path / "store"))


def first_dish(store):
    return load_results(store, experiments.latest_experiment(store)).dishes[0]


def correct(store, x, y, kind, frame=None):
    experiment_id = experiments.latest_experiment(store).id
    correction = Correction(dish="A1", frame=1, x=x, y=y, kind=Verdict(kind), onset_frame=frame)
    experiments.add_correction(store, experiment_id, correction)


def labelled(train, store, out):
    assert "model-labelled pictures" in train("label", store.folder, "--out", out)
    return load_samples([out])


def test_the_boxes_lie_on_the_seeds_of_each_crop(train, store, tmp_path):
    samples = labelled(train, store, tmp_path / "set")
    assert len({sample.dish for sample in samples}) == 2
    assert (tmp_path / "set/annotations/instances_default.json").is_file()
    model = Model()
    for sample in samples[::3]:
        found = model.detect(read_rgb(sample.image))
        assert sample.model_labelled and sample.has_bodies and sample.hours in HOURS
        assert np.median(box_iou(sample.labels.body_xyxy, found.body_xyxy).max(axis=1)) > 0.85
    # CVAT drops the dish field, so the names must tell the dishes apart too.
    assert len({dish_and_frame(sample.image)[0] for sample in samples}) == 2


def test_corrections_overrule_the_model(train, store, tmp_path):
    seeds = first_dish(store).seeds
    for seed in seeds[1:]:
        correct(store, seed.x, seed.y, "never")
    correct(store, seeds[0].x, seeds[0].y, "onset", frame=2)
    places = np.array([complex(seed.x, seed.y) for seed in seeds])
    spots = places.mean() + 120 * np.exp(1j * np.arange(12))
    gap = max(spots, key=lambda spot: np.abs(places - spot).min())
    correct(store, gap.real, gap.imag, "add", frame=5)
    samples = [s for s in labelled(train, store, tmp_path / "set") if s.dish.endswith("A1")]
    assert [int(sample.labels.germinated.sum()) for sample in samples] == [0, 1, 1, 1, 2, 2, 2, 2]
    for sample in samples:
        first_xy, *_, added_xy = sample.labels.centres_xy
        assert abs(complex(*added_xy - first_xy) - (gap - places[0])) < 8


def test_an_excluded_seed_has_no_class_and_what_is_no_seed_is_background(train, store, tmp_path):
    excluded, rejected, *others = first_dish(store).seeds
    correct(store, excluded.x, excluded.y, "exclude")
    correct(store, rejected.x, rejected.y, "not_a_seed")
    samples = [s for s in labelled(train, store, tmp_path / "set") if s.dish.endswith("A1")]
    assert samples
    for sample in samples:
        assert np.isnan(sample.labels.germinated_p).tolist() == [True] + [False] * len(others)


def test_a_radicle_short_of_the_set_length_is_still_labelled_germinated(train, store, tmp_path):
    by_sight = labelled(train, store, tmp_path / "sight")
    seeds = first_dish(store).seeds
    set_criterion(store, experiments.latest_experiment(store), 8, by_length=True)
    assert [seed.onset_frame for seed in first_dish(store).seeds] != [s.onset_frame for s in seeds]
    by_length = {s.image.name: s.labels for s in labelled(train, store, tmp_path / "length")}
    compared = [(s.labels, by_length[s.image.name]) for s in by_sight if s.image.name in by_length]
    assert sum(seen.germinated.sum() for seen, _ in compared) > 20
    for seen, measured in compared:
        assert not (seen.germinated & (measured.germinated_p == 0)).any()


def test_a_running_experiment_and_a_used_folder_are_refused(train, store, tmp_path):
    assert "is not empty" in train("label", store.folder, "--out", tmp_path)
    experiments.update_experiment(store, experiments.latest_experiment(store).id, last_frame=None)
    assert "still running" in train("label", store.folder, "--out", tmp_path / "set")
