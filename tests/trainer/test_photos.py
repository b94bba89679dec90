from itertools import combinations

import numpy as np
import pytest
from PIL import Image
from skimage.draw import polygon2mask

from sproutwatch.errors import SproutwatchError
from sproutwatch.util.images import decode_rgb
from sproutwatch.vision.morphology import calipers
from sproutwatch_trainer.synthetic.cutouts import load_pool
from sproutwatch_trainer.synthetic.photos import Setting, random_photo
from support.data import CUTOUTS, needs_real_photos
from tests.seed_photos import ellipse, photo_of

BLACK = [np.zeros((100, 100, 3), np.uint8)]


@pytest.fixture(scope="module")
def pool(tmp_path_factory):
    folder = tmp_path_factory.mktemp("pool")
    touching = [ellipse(150, 60, 50, 50), ellipse(198, 60, 50, 50), ellipse(174, 104, 50, 50)]
    photos = {
        "pea": [ellipse(50, 50, 40, 40), *touching, ellipse(5, 150, 40, 40)],
        "rice": [ellipse(100, 100, 120, 40, 30)],
    }
    for name, seeds in photos.items():
        (folder / name).mkdir()
        Image.fromarray(photo_of(seeds, (260, 200), (250,) * 3)).save(folder / name / "one.png")
    return load_pool(folder)


def _mask(ring_xy):
    return polygon2mask((256, 256), ring_xy[:, ::-1] - 0.5)


def test_a_seed_gives_the_same_photo():
    setting = Setting(heap_share=0.5)
    assert random_photo(5, setting).jpeg == random_photo(5, setting).jpeg
    assert random_photo(5, setting).jpeg != random_photo(6, setting).jpeg


def test_a_pool_takes_lone_whole_seeds_and_keeps_their_proportions(pool):
    assert [one.name for one in pool] == ["pea", "rice"]
    pea, rice = (np.hypot(*one.body.outline_xy.T).max() for one in pool)
    assert rice / pea == pytest.approx(3, rel=0.04)


def test_a_pool_with_no_seed_on_a_dark_ground_is_refused(tmp_path):
    pale = photo_of([ellipse(50, 50, 40, 30)], (100, 100), (40,) * 3, (240,) * 3)
    Image.fromarray(pale).save(tmp_path / "pale.png")
    with pytest.raises(SproutwatchError, match="dark ground"):
        load_pool(tmp_path)


@pytest.mark.parametrize("heap_share", [0, 1])
def test_masks_are_the_pixels_that_were_pasted_and_never_overlap(pool, heap_share):
    setting = Setting(heap_share=heap_share, pool=pool, backgrounds=BLACK, length_px=50)
    photo = random_photo(3, setting)
    assert {one.name for one in photo.instances} == {"pea", "rice"}
    cover = sum(_mask(ring).astype(int) for one in photo.instances for ring in one.rings_xy)
    assert (cover > 1).mean() < 0.004
    grey = decode_rgb(photo.jpeg, "photo").mean(axis=2)
    ground, seed = np.median(grey[cover == 0]), np.median(grey[cover == 1])
    assert ((grey > ground + 0.38 * (seed - ground)) == (cover > 0)).mean() > 0.97


@pytest.mark.parametrize("ratio", [0.15, 0.3, 0.5])
def test_centres_keep_the_papers_distance(pool, ratio):
    seeds = random_photo(1, Setting(ratio=ratio, pool=pool, length_px=40)).instances
    inner = [one.whole_xy for one in seeds if one.whole_xy.min() > 0 and one.whole_xy.max() < 256]
    ratios = [
        np.linalg.norm(a.mean(0) - b.mean(0)) / sum(np.hypot(*np.ptp(xy, axis=0)) for xy in (a, b))
        for a, b in combinations(inner, 2)
    ]
    assert ratio - 0.005 <= min(ratios) < ratio + 0.05
    assert (max(one.hidden_share for one in seeds) > 0.01) == (ratio < 0.5)


@needs_real_photos
def test_every_real_rice_grain_is_cut_out_and_can_be_pasted():
    pool = load_pool(CUTOUTS)
    assert len(pool) == len(list(CUTOUTS.glob("rice/*.jpg")))
    grains = random_photo(0, Setting((512, 512), pool=pool, length_px=60)).instances
    assert len(grains) > 30
    assert {one.name for one in grains} == {"rice"}
    assert np.median([np.divide(*calipers(one)[:2]) for one in grains]) > 1.7
