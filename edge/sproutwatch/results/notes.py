"""What a reader should know about an experiment that belongs to none of its dishes."""

from collections import defaultdict
from collections.abc import Iterator

from sproutwatch.experiment import Correction
from sproutwatch.flags import DishFlag, Flaw
from sproutwatch.germination.caveats import Caveat
from sproutwatch.results.model import Results
from sproutwatch.util.times import iso_utc

_MAX_NOTES_OF_A_KIND = 10


def experiment_notes(
    results: Results, strays: list[Correction], failed_captures: list[tuple[float, str]]
) -> Iterator[Caveat]:
    """The notes on an experiment. `strays` are the corrections that lie in no dish."""
    for cell, capture in results.resown.items():
        yield Caveat("resown", f"{cell} holds other seeds from capture {capture} on, not counted.")
    if results.seedless:
        cells = ", ".join(results.seedless)
        yield Caveat("seedless", f"No seeds were found in {cells}: empty, or the seeds too small.")
    if strays:
        names = ", ".join(dict.fromkeys(stray.dish for stray in strays))
        text = f"Corrections that lie in no dish of this analysis: {len(strays)}, made on {names}."
        yield Caveat(DishFlag.CORRECTION_UNMATCHED.value, text)
    if len(results.models) > 1:
        yield Caveat("models_differ", "The model was changed during this experiment.")
    bad = [capture for capture in results.captures.values() if capture.problem]
    for photo in [capture for capture in bad if capture.frame.layout.photo]:
        yield Caveat(DishFlag.NO_SEEDS.value, f"{photo.frame.series}: {photo.problem}.")
    problems = [(one.problem, str(one.number)) for one in bad if not one.frame.layout.photo]
    yield from _by_cause(Flaw.BAD_FRAME.value, "No evidence from", problems)
    failures = [(cause, iso_utc(at_s)) for at_s, cause in failed_captures]
    yield from _by_cause("failed_capture", "No picture from", failures)


def _by_cause(code: str, opening: str, events: list[tuple[str, str]]) -> Iterator[Caveat]:
    """A note for each cause, so that two weeks of dark nights are one note and not hundreds."""
    by_cause = defaultdict(list)
    for cause, capture in events:
        by_cause[cause].append(capture)
    causes = list(by_cause.items())
    for cause, captures in causes[:_MAX_NOTES_OF_A_KIND]:
        span = f"{len(captures)} captures, from {captures[0]} to {captures[-1]}"
        which = span if len(captures) > 1 else f"capture {captures[0]}"
        yield Caveat(code, f"{opening} {which}: {cause}.")
    if rest := sum(len(captures) for _, captures in causes[_MAX_NOTES_OF_A_KIND:]):
        yield Caveat(code, f"{opening} {rest} more captures, for other causes.")
