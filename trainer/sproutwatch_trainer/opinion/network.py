"""DINOv2, asked of a close-up: is the thing in the middle a seed, and has it germinated?"""

from typing import Any, NamedTuple

import timm
import torch
from torch import Tensor, nn

from sproutwatch.vision.close_ups import CLOSE_UP_PX

PRETRAINED = "vit_small_patch14_reg4_dinov2.lvd142m"
PATCH_PX = 14
# The early blocks know edges and textures from real photographs, which scenes could only spoil.
FROZEN_BLOCKS = 3


def patch_centres_xy() -> Tensor:
    """Where every patch lies, from the close-up's middle, row by row."""
    along_px = torch.arange(0, CLOSE_UP_PX, PATCH_PX) + (PATCH_PX - CLOSE_UP_PX) / 2
    return torch.cartesian_prod(along_px, along_px).flip(1)


def seen_patches() -> Tensor:
    """Those of the inscribed disc. The corners show other seeds, and cost a fifth of the time."""
    return torch.where(patch_centres_xy().norm(dim=1) < CLOSE_UP_PX / 2)[0]


class OpinionOutputs(NamedTuple):
    """`radicle_logits` says of each seen patch whether this seed's own radicle runs through it."""

    seed_logits: Tensor
    germinated_logits: Tensor
    features: Tensor
    radicle_logits: Tensor


class OpinionNetwork(nn.Module):
    vit: Any
    seen: Tensor
    middle: Tensor

    def __init__(self, pretrained: bool) -> None:
        super().__init__()
        vit: Any = timm.create_model(PRETRAINED, pretrained=pretrained, img_size=CLOSE_UP_PX)
        self.vit = vit.requires_grad_(False)
        vit.blocks[FROZEN_BLOCKS:].requires_grad_(True)
        vit.norm.requires_grad_(True)
        self.answers = nn.Linear(2 * vit.embed_dim, 2)
        self.radicle = nn.Linear(vit.embed_dim, 1)
        for head in (self.answers, self.radicle):
            nn.init.normal_(head.weight, std=0.002)
        nn.init.constant_(self.radicle.bias, -3)
        seen = seen_patches()
        middle = torch.where(patch_centres_xy()[seen].norm(dim=1) < PATCH_PX)[0]
        self.register_buffer("seen", seen, persistent=False)
        self.register_buffer("middle", middle, persistent=False)

    def forward(self, close_ups: Tensor) -> OpinionOutputs:
        """`close_ups` are uint8, as batch × height × width × RGB."""
        vit = self.vit
        patches = (vit.patch_embed(_standardised(close_ups)) + vit.pos_embed)[:, self.seen]
        prefix = torch.cat([vit.cls_token, vit.reg_token], 1).expand(patches.shape[0], -1, -1)
        tokens = vit.norm(vit.blocks(torch.cat([prefix, patches], 1))).float()
        patches = tokens[:, prefix.shape[1] :]
        features = torch.cat([tokens[:, 0], patches[:, self.middle].mean(1)], 1)
        answers = self.answers(features).float()
        return OpinionOutputs(
            answers[:, 0], answers[:, 1], features, self.radicle(patches)[..., 0].float()
        )


def _standardised(close_ups: Tensor) -> Tensor:
    """Each with the same brightness and about the same contrast, so that fog matters less."""
    pixels = close_ups.permute(0, 3, 1, 2).float() / 255
    colour = pixels.mean((2, 3), keepdim=True)
    contrast = ((pixels - colour) ** 2).mean((1, 2, 3), keepdim=True).sqrt()
    cast = colour - colour.mean(1, keepdim=True)
    return (pixels - colour) / (contrast + 0.04) * 1.2 + 3 * cast
