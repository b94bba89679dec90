"""ONNX Runtime: sessions, and which processor they run on."""

import os
import platform
from collections.abc import Callable
from pathlib import Path
from typing import TypeAlias

from sproutwatch.errors import SproutwatchError

# The Linux wheels report to Microsoft unless this is set before they are imported.
os.environ["ORT_DISABLE_TELEMETRY"] = "1"
import onnxruntime

Session: TypeAlias = onnxruntime.InferenceSession
_CPU, _CUDA, _TENSORRT = (f"{name}ExecutionProvider" for name in ("CPU", "CUDA", "Tensorrt"))


def open_session(content: bytes, path: Path, threads: int) -> Session:
    options = onnxruntime.SessionOptions()
    options.intra_op_num_threads = threads
    options.log_severity_level = 4
    # Planning memory for a shape keeps 50 MB more, and gains nothing when seed counts vary.
    options.enable_mem_pattern = False
    # A spinning thread would keep a core busy between captures.
    options.add_session_config_entry("session.force_spinning_stop", "1")
    try:
        return Session(content, options, providers=[_CPU])
    except Exception:  # ONNX Runtime's errors share no base class
        raise SproutwatchError(f"{path} is not an ONNX model, or it is damaged") from None


def shrinking_run() -> onnxruntime.RunOptions:
    """Options for a run after which the session gives its working memory back."""
    options = onnxruntime.RunOptions()
    options.add_run_config_entry("memory.enable_memory_arena_shrinkage", "cpu:0")
    return options


def move_to_gpu(
    session: Session, provider: str, engine_cache: Path | None, warm_up: Callable[[], None]
) -> str | None:
    """Use the GPU if it passes a warm-up. Returns why not, unless `auto` simply finds none."""
    wanted = _TENSORRT if provider == "tensorrt" else _CUDA
    available = onnxruntime.get_available_providers()
    if provider == "auto" and wanted not in available:
        return None
    cause = f"this build of ONNX Runtime has no {wanted}"
    if _CUDA in available:
        first = [(_TENSORRT, _tensorrt_options(engine_cache))] if wanted == _TENSORRT else []
        try:
            session.set_providers([*(first if wanted in available else []), _CUDA, _CPU])
            warm_up()
            cause = f"{wanted} did not start" if wanted in available else cause
        except Exception as error:
            session.set_providers([_CPU])
            cause = " ".join(str(error).split())[:200]
    in_use = session.get_providers()[0]
    return None if in_use == wanted else f"The model runs on {in_use}, because {cause}"


def _tensorrt_options(engine_cache: Path | None) -> dict[str, str]:
    # These operators are slow on TensorRT 10, and stay with CUDA.
    options = {"trt_op_types_to_exclude": "NonMaxSuppression,NonZero,RoiAlign"}
    if engine_cache is None:
        return options
    # An engine is valid for one model, runtime and system only.
    folder = engine_cache / f"{onnxruntime.__version__}-{platform.release()}"
    folder.mkdir(parents=True, exist_ok=True)
    return options | {"trt_engine_cache_enable": "True", "trt_engine_cache_path": str(folder)}
