import numpy as np
import torch

from sproutwatch.util.images import decode_rgb
from sproutwatch_trainer.networks.polar import STRIDE, Rings
from sproutwatch_trainer.synthetic.scenes import random_scene

BODIES = torch.tensor([[100.0, 104, 156, 152], [115, 115, 141, 141]])


def test_a_quarter_turn_of_the_picture_only_shifts_the_rings():
    pixels = torch.tensor(decode_rgb(random_scene(3).jpeg, "")).permute(2, 0, 1)[None].float()
    upright, turned = (
        Rings()(picture, BODIES[1:])[..., STRIDE:-STRIDE]
        for picture in (pixels, pixels.rot90(-1, (2, 3)))
    )
    shifted = upright.roll(upright.shape[3] // 4, 3)
    assert np.corrcoef(shifted.flatten(), turned.flatten())[0, 1] > 0.999
    assert np.corrcoef(upright.flatten(), turned.flatten())[0, 1] < 0.9


def test_a_place_comes_back_from_its_shares_of_the_cells():
    places_xy = (128 + torch.tensor([[30.0, 0.5], [30, -0.5], [-9, 12], [0, -58]])).expand(
        2, -1, -1
    )
    rings = Rings()
    shares = rings.shares(places_xy, BODIES)
    torch.testing.assert_close(shares.sum((2, 3)), torch.ones(2, 4))
    torch.testing.assert_close(rings.places_xy(shares, BODIES), places_xy, atol=0.4, rtol=0)
