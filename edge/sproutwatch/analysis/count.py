"""Counting photos into the usual store, where each photo is a series of one picture."""

import time
from collections.abc import Callable
from contextlib import closing
from pathlib import Path

from sproutwatch.analysis.analyze import AnalysisOptions, check_reusable, store_recording
from sproutwatch.analysis.inference import detect_file, on_all_cores
from sproutwatch.errors import SproutwatchError
from sproutwatch.experiment import Layout
from sproutwatch.experiments.design import apply_design
from sproutwatch.results.builder import load_results
from sproutwatch.store.database import DATABASE_NAME, Store
from sproutwatch.store.detections import StoredDetections
from sproutwatch.store.experiments import find_experiment
from sproutwatch.store.frames import Frame, checksum, list_frames
from sproutwatch.util.times import Stamp
from sproutwatch.vision.model import Model

# Photos are not timed: all count as taken at one instant, which means nothing.
_UNDATED = Stamp(0, 0, "", synced=True)


def count_photos(
    photos: dict[str, Path],
    out: Path,
    model: Model,
    options: AnalysisOptions,
    on_photo: Callable[[], None] = lambda: None,
) -> Store:
    """Count `photos`, given by name, into the folder `out`, which points at them where they lie.

    A photo that cannot be counted costs the others nothing, and is stored with the reason.
    """
    named = [(name, path.resolve()) for name, path in photos.items()]
    if missing := [str(path) for path in photos.values() if not path.is_file()]:
        raise SproutwatchError(f"there is no file {missing[0]}")
    if (out / DATABASE_NAME).exists():
        with closing(Store(out)) as earlier:
            if not all(frame.layout.photo for frame in list_frames(earlier)):
                raise SproutwatchError(f"{out} holds a time-lapse; choose another --out")
            check_reusable(earlier, {str(path): _UNDATED.wall_s for _, path in named})

    def count(index: int) -> tuple[Frame, StoredDetections]:
        name, path = named[index]
        content = path.read_bytes()
        frame = Frame(
            index + 1,
            str(path),
            checksum(content),
            len(content),
            _UNDATED,
            series=name,
            layout=Layout(photo=True),
        )
        found = detect_file(content, name, model, frame.layout)
        on_photo()
        return frame, StoredDetections(frame.id, found, model.id, model.card)

    counted = list(on_all_cores(count, range(len(named))))
    frames, detections = [frame for frame, _ in counted], [found for _, found in counted]
    store = Store(out, create=True)
    with store.transaction():  # a design that is refused leaves the folder as it was
        store_recording(store, frames, detections, False, options)
        if options.design:
            results = load_results(store, find_experiment(store))
            apply_design(store, results, options.design, time.time())
    return store
