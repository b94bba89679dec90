"""Fail unless this venv can run the rig whose settings file is the argument.

It opens no database: that would migrate it while the version in use still needs it.
"""

import sys
from importlib import import_module, metadata
from pathlib import Path

from sproutwatch.config import load_config
from sproutwatch.errors import SproutwatchError
from sproutwatch.vision.model import Model


def check(config_file: Path) -> str:
    config = load_config(config_file)
    import_module("sproutwatch.daemon.service")
    runtimes = sorted(d.name for d in metadata.distributions() if d.name.startswith("onnxruntime"))
    if len(runtimes) != 1:
        raise SproutwatchError(f"exactly one ONNX Runtime is needed, not {runtimes}")
    # TensorRT would spend minutes on an engine that the daemon then builds again.
    model = Model(None, config.model.threads, "cpu" if config.model.provider == "cpu" else "auto")
    model.warm_up()
    runtime = f"{runtimes[0]} {metadata.version(runtimes[0])}"
    return f"{model.provider_problem or f'The model runs on {model.provider}'} ({runtime})"


if __name__ == "__main__":
    try:
        print("==>", check(Path(sys.argv[1])))
    except SproutwatchError as error:
        sys.exit(f"error: {error}")
