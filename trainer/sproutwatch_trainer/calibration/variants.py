"""Courses as they might also have been, which multiplies the drawn ones at no cost."""

from collections.abc import Iterator

import numpy as np
from numpy.random import Generator

from sproutwatch.germination.onset_signs import Evidence
from sproutwatch_trainer.calibration.courses import Course

# The shares of the variants that have fewer pictures, an early end, a late start, or a gap.
_SPARSE_SHARE, _SHORT_SHARE, _LATE_SHARE, _GAP_SHARE = 0.4, 0.5, 0.25, 0.15
# Nobody says that the pictures began late, in this share of those that did.
_UNSAID_SHARE = 0.25
# The share of the variants that are of a detector with no lengths.
_LENGTHLESS_SHARE = 0.1
# This share of the seeds shed their coats, once their roots have been this long.
_SHED_SHARE, _SHED_PX = 0.1, 30
# And this share lose their roots in a tangle, once those have been this long.
_TANGLED_SHARE, _TANGLED_PX = 0.06, 6
# In this share of the variants, this share of the seeds get a droplet that deceives the detector.
# It has learnt the drawn ones, so only these teach that a radicle grows and a droplet does not.
_WET_SHARE, _DROPLET_SHARE = 0.3, 0.4
# In this share of the variants a stretch of pictures is poor, and hides roots up to this long. Real
# fog and blur hide more than the drawn ones, which the detector has learnt too.
_POOR_SHARE, _HIDDEN_PX = 0.25, 30
# Real seeds read less steadily than drawn ones: by up to this much in log-odds and in log length.
_LOGIT_NOISE, _LENGTH_NOISE = 0.85, 0.25
# And their roots are missed in up to this share of the pictures.
_MISSED_SHARE = 0.04


def vary(rng: Generator, dish: list[Course]) -> Iterator[Course]:
    """One dish as it might have been: pictured at other times, and read a little differently."""
    hours = np.unique(np.concatenate([course.evidence.hours for course in dish]))
    kept, control = _other_schedule(rng, len(hours))
    gain, offset, noise = rng.uniform(0.75, 1.2), rng.normal(0, 0.6), rng.random()
    length_gain = np.nan if rng.random() < _LENGTHLESS_SHARE else 1
    # Without lengths, a made-up droplet would only teach distrust of every radicle.
    wet = rng.random() < _WET_SHARE and length_gain == 1
    poor_h = np.sort(rng.uniform(-0.3, 1.5, 2)) * hours[-1] if rng.random() < _POOR_SHARE else None
    poor_clarity = rng.uniform(0, 0.6)
    for course in dish:
        evidence = course.evidence
        if poor_h is not None:
            poor = (poor_h[0] < evidence.hours) & (evidence.hours < poor_h[1])
            evidence = _in_poor_pictures(rng, evidence, np.where(poor, poor_clarity, 1))
        if wet and rng.random() < _DROPLET_SHARE:
            evidence = _with_droplet(rng, evidence)
        if rng.random() < _SHED_SHARE:
            evidence = _as_sown(evidence, _shed(rng, evidence, course.onset_h))
        elif rng.random() < _TANGLED_SHARE:
            evidence = _in_a_tangle(rng, evidence, course.onset_h)
        evidence = _as_sown(evidence, rng.random(len(evidence.hours)) < noise * _MISSED_SHARE)
        # Each is the seed's own error, and each picture's.
        errors = noise * (rng.normal(size=(2, 1)) + rng.normal(size=(2, len(evidence.hours))))
        rows = np.isin(evidence.hours, hours[kept])
        varied = Evidence(
            hours=evidence.hours[rows],
            logits=(gain * evidence.logits + offset + _LOGIT_NOISE * errors[0])[rows],
            radicle_px=length_gain
            * (evidence.radicle_px * np.exp(_LENGTH_NOISE * errors[1]))[rows],
            reach_px=evidence.reach_px[rows],
            clarity=evidence.clarity[rows],
            control=control,
        )
        if rows.sum() >= 2:
            yield Course(varied, course.onset_h)


def _in_poor_pictures(rng: Generator, evidence: Evidence, clarity: np.ndarray) -> Evidence:
    """Where `clarity` is low, a seed with a short root reads more as it did when it was sown."""
    short = np.nan_to_num(evidence.radicle_px) < rng.uniform(0.3, 1) * _HIDDEN_PX
    shown = np.where(short, clarity + (1 - clarity) * rng.uniform(0, 0.7), 1)

    def faded(values: np.ndarray) -> np.ndarray:
        return np.where(shown < 1, values[0] + shown * (values - values[0]), values)

    return evidence._replace(
        logits=faded(evidence.logits),
        radicle_px=faded(evidence.radicle_px),
        clarity=evidence.clarity * clarity,
    )


def _in_a_tangle(rng: Generator, evidence: Evidence, onset_h: float) -> Evidence:
    """A root that runs in among others, where the detector neither measures it nor owns it."""
    was_seen = np.maximum.accumulate(np.nan_to_num(evidence.radicle_px)) > _TANGLED_PX
    tangled = was_seen & (evidence.hours > onset_h + rng.uniform(4, 20))
    return evidence._replace(
        logits=np.where(tangled, rng.normal(rng.uniform(-3, 1), 1, len(tangled)), evidence.logits),
        radicle_px=np.where(tangled, np.nan, evidence.radicle_px),
        reach_px=np.where(tangled, rng.random() * evidence.reach_px, evidence.reach_px),
    )


def _with_droplet(rng: Generator, evidence: Evidence) -> Evidence:
    """Something beside the seed that reads like a first radicle, and stays as it is."""
    count, born_h = len(evidence.hours), rng.uniform(0, 0.6) * evidence.hours[-1]
    formed = np.clip((evidence.hours - born_h) / rng.uniform(0.5, 8), 0, 1)
    bare_logit, logit = evidence.logits[0], rng.uniform(-1, 4.5) + rng.normal(0, 0.8, count)
    logits = np.maximum(evidence.logits, bare_logit + formed * (logit - bare_logit))
    length_px = formed * rng.uniform(2, 6) * rng.lognormal(0, 0.2, count)
    return evidence._replace(
        logits=np.where(formed > 0, logits, evidence.logits),
        radicle_px=np.maximum(evidence.radicle_px, length_px),
    )


def _shed(rng: Generator, evidence: Evidence, onset_h: float) -> np.ndarray:
    """The observations in which the seedling has left its coat behind."""
    was_long = np.maximum.accumulate(np.nan_to_num(evidence.radicle_px)) > _SHED_PX
    return was_long & (evidence.hours > onset_h + rng.uniform(12, 40))


def _as_sown(evidence: Evidence, where: np.ndarray) -> Evidence:
    """In these observations the seed reads as it did in the first."""
    return evidence._replace(
        logits=np.where(where, evidence.logits[0], evidence.logits),
        radicle_px=np.where(where, evidence.radicle_px[0], evidence.radicle_px),
        reach_px=np.where(where, evidence.reach_px[0], evidence.reach_px),
    )


def _other_schedule(rng: Generator, count: int) -> tuple[np.ndarray, bool]:
    """Which of `count` pictures are kept, and whether a seed is then taken as its own control."""
    index, kept, control = np.arange(count), np.ones(count, bool), True
    if rng.random() < _SPARSE_SHARE:
        kept &= index % rng.choice([2, 2, 3, 4, 6, 9]) == 0
    if rng.random() < _SHORT_SHARE:
        kept &= index < rng.uniform(0.2, 1) * count
    if rng.random() < _LATE_SHARE:
        kept &= index >= rng.uniform(0.1, 0.75) * count
        control = rng.random() < _UNSAID_SHARE
    elif rng.random() < _GAP_SHARE:
        kept &= np.abs(index / count - rng.uniform(0.3, 0.6)) > rng.uniform(0.07, 0.2)
    return kept, control
