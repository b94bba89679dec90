"""Whether what a person said of a seed still stands, now that the model has looked again."""

from dataclasses import replace

from sproutwatch.experiment import Correction


def effective_corrections(
    said: list[Correction], model_frame: int | None, tracked: bool
) -> list[Correction]:
    """A seed's corrections, with the last word on its onset set against the model's present call.

    An accepted onset holds even if another model sees it elsewhere. "No radicle up to this
    frame" says nothing of later frames, so it gives way to an onset found in them.
    """
    words = [c for c in said if c.kind in ("onset", "never", "add") or c.frame is not None]
    if not words:
        return said
    last, others = words[-1], [c for c in said if c not in words]
    if last.kind == "accept" and last.frame != model_frame:
        last = replace(last, kind="onset")
    elif last.kind == "never" and last.frame is not None:
        if model_frame is not None and model_frame > last.frame:
            return others
        agreed = tracked and model_frame is None
        last = replace(last, kind="accept" if agreed else "never", frame=None)
    return [*others, last]
