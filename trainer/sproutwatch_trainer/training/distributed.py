"""The processes that train one model, and the hardware that each has. Mostly there is one."""

import os
from collections.abc import Callable, Iterator
from contextlib import contextmanager
from dataclasses import dataclass
from datetime import timedelta
from typing import Any, TypeVar

import torch
from torch import distributed, nn
from torch.nn.parallel import DistributedDataParallel

from sproutwatch.errors import SproutwatchError

T = TypeVar("T")
# The others wait while the first validates, or exports and scores a large model.
_PATIENCE = timedelta(hours=6)


@dataclass(frozen=True)
class ProcessGroup:
    device: torch.device
    rank: int = 0
    size: int = 1

    @property
    def is_main(self) -> bool:
        return self.rank == 0

    @property
    def half_type(self) -> torch.dtype | None:
        """The type for mixed precision. Emulated bf16 is far slower than fp32."""
        if self.device.type == "cuda":
            native = torch.cuda.is_bf16_supported(including_emulation=False)
            return torch.bfloat16 if native else torch.float16
        return torch.bfloat16 if torch.cpu._is_avx512_bf16_supported() else None

    def from_main(self, work: Callable[[], T]) -> T:
        """Only the first process works and touches the run's files; all get its result or error."""
        outcome: list[Any] = [None]
        if self.is_main:
            try:
                outcome = [work()]
            except SproutwatchError as error:
                outcome = [error]
        if self.size > 1:
            distributed.broadcast_object_list(outcome)
        if isinstance(outcome[0], SproutwatchError):
            raise outcome[0]
        return outcome[0]

    def wrap_ddp(self, module: nn.Module) -> nn.Module:
        """`module`, with the first process's weights and with gradients averaged over all."""
        if self.size == 1:
            return module
        return DistributedDataParallel(module, find_unused_parameters=True)

    def mean(self, value: torch.Tensor) -> float:
        value = value.detach().clone()
        if self.size > 1:
            distributed.all_reduce(value)
        return value.item() / self.size


@contextmanager
def join_process_group() -> Iterator[ProcessGroup]:
    """The processes that torchrun started, or this one alone; on a GPU where there is one."""
    device = torch.device("cpu")
    if torch.cuda.is_available():
        device = torch.device("cuda", int(os.environ.get("LOCAL_RANK", 0)))
        torch.cuda.set_device(device)
    if not distributed.is_torchelastic_launched():
        yield ProcessGroup(device)
        return
    distributed.init_process_group("nccl" if device.type == "cuda" else "gloo", timeout=_PATIENCE)
    try:
        yield ProcessGroup(device, distributed.get_rank(), distributed.get_world_size())
    finally:
        distributed.destroy_process_group()
