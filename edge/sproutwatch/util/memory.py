"""Keeping the daemon and its page small on a board with 1 GB."""

import ctypes
import platform

_M_MMAP_THRESHOLD = -3


def return_large_blocks() -> None:
    """Have glibc give freed pictures back at once, instead of keeping them for each thread."""
    if platform.libc_ver()[0] == "glibc":
        ctypes.CDLL(None).mallopt(_M_MMAP_THRESHOLD, 1 << 20)


def release_freed_memory() -> None:
    """The same for the small blocks that loading a model leaves behind."""
    if platform.libc_ver()[0] == "glibc":
        ctypes.CDLL(None).malloc_trim(0)
