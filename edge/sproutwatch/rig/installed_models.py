"""The models installed on a rig. The last one is in use; with none, the shipped one is."""

from pathlib import Path

from sproutwatch.errors import SproutwatchError
from sproutwatch.store.database import Store
from sproutwatch.store.state import InstalledModels
from sproutwatch.util.files import write_atomically
from sproutwatch.vision.model import Model


def installed_model(store: Store) -> Path | None:
    names = InstalledModels.read(store).files
    return store.folder / "models" / names[-1] if names else None


def install_model(store: Store, path: Path) -> str:
    """Install a model that loads and runs, and return its id. It serves from the next frame."""
    model = Model(path)
    model.warm_up()
    write_atomically(store.folder / "models" / f"{model.sha256}.onnx", path.read_bytes())
    with store.transaction():
        names = InstalledModels.read(store).files
        if names[-1:] != [f"{model.sha256}.onnx"]:
            InstalledModels.update(store, files=[*names, f"{model.sha256}.onnx"])
    return model.id


def revert_model(store: Store) -> None:
    with store.transaction():
        if not (names := InstalledModels.read(store).files):
            raise SproutwatchError("the shipped model is in use; there is none to go back to")
        InstalledModels.update(store, files=names[:-1])
