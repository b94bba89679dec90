"""Learning from an experiment's verdicts, species by species, and saying what came of it."""

from collections.abc import Iterator
from functools import cache, partial
from typing import NamedTuple

from sproutwatch.errors import SproutwatchError
from sproutwatch.experiment import Experiment
from sproutwatch.learning.judging import OpinionSource, judge_pictures, silent
from sproutwatch.learning.keeping import keep_lesson
from sproutwatch.learning.looks import Progress
from sproutwatch.learning.material import gather
from sproutwatch.learning.trial import Derive, Score, cross_validate
from sproutwatch.learning.verdicts import reviewed_finds
from sproutwatch.results.builder import ResultsBuilder
from sproutwatch.results.lessons import describe_species, dishes_of, lessons_in_force, species_key
from sproutwatch.results.model import Results
from sproutwatch.store.database import Store
from sproutwatch.store.lessons import Lesson, read_lessons
from sproutwatch.vision.opinion import SecondOpinion

# With half as many, a correction sometimes does harm, and no trial could tell.
MIN_VERDICTS = 20


class Outcome(NamedTuple):
    """What learning did for one species: the `lesson` that it applied, if any, and its account."""

    species: str
    lesson: Lesson | None
    sentences: list[str]

    @property
    def lines(self) -> list[str]:
        return [f"For {describe_species(self.species)}:", *self.sentences]


def learn(
    store: Store,
    experiment: Experiment,
    opinion: OpinionSource = SecondOpinion,
    progress: Progress = silent,
    derive: Derive | None = None,
) -> list[Outcome]:
    """Fit a lesson for each species, and apply those that do better on held-out verdicts.

    A caller that follows the experiment already gives its own `derive`, which spares the memory.
    """
    if derive is None:
        builder = ResultsBuilder(store, experiment.first_frame, experiment.run)
        derive = partial(builder.catch_up(experiment.last_frame).results, experiment)
    results = derive(None)
    if not results.dishes:
        raise SproutwatchError(f"experiment {experiment.id} has no seeds to learn from")
    if len(results.models) > 1:
        raise SproutwatchError(
            "a lesson corrects one model, and this experiment's was changed on the way; "
            "once it has ended, `reanalyse --use` gives it one"
        )
    names = {species_key(dish.species): dish.species for dish in results.dishes}
    opinion = cache(opinion)
    return [_learn(store, derive, results, name, opinion, progress) for name in names.values()]


def _learn(
    store: Store,
    derive: Derive,
    results: Results,
    species: str,
    opinion: OpinionSource,
    progress: Progress,
) -> Outcome:
    experiment = results.experiment
    in_force = lessons_in_force(store, experiment).get(species_key(species))
    unchanged = f"Nothing was changed{f', and {in_force.lesson.id} stays' if in_force else ''}."
    reviewed, audited = reviewed_finds(store, results, species)
    said = [f"Verdicts on {audited} seeds of the audit are not used."] if audited else []
    if len(reviewed) < MIN_VERDICTS:
        said.append(f"Learning needs verdicts on {MIN_VERDICTS} finds, and has {len(reviewed)}.")
        return Outcome(species, None, [*said, unchanged])
    material = gather(store, results, species, reviewed, opinion(), progress)
    if gone := len(reviewed) - len(material.finds):
        said.append(f"The pictures of {gone} reviewed finds were pruned, moved or damaged.")
    if len(material.finds) < MIN_VERDICTS:
        return Outcome(species, None, [*said, "Too few are left to learn from.", unchanged])

    start = _starting_point(store, results, species, opinion().id)
    seed, germinated = cross_validate(derive, results, material, start)
    said += _describe_trial(seed, germinated)
    if not (seed.is_better or germinated.is_better):
        return Outcome(species, None, [*said, unchanged])
    lesson = _of_what_helps(start, material.fit(start), seed, germinated)
    if in_force and in_force.lesson.id == lesson.id:
        return Outcome(species, None, [*said, f"That is {lesson.id}, which is in force already."])

    # Judged before it is kept, so that no result is ever half taught.
    judge_pictures(store, results, species, lesson, opinion, progress)
    keep_lesson(store, lesson, species, experiment)
    said += _describe_change(lesson, results, derive(None))
    return Outcome(species, lesson, said)


def _starting_point(store: Store, results: Results, species: str, opinion_id: str) -> Lesson:
    """What was known before this experiment's verdicts, which a new lesson adds to and must beat.

    An earlier lesson of the same verdicts is no such thing: it has seen them.
    """
    earlier = [
        kept.lesson
        for kept in read_lessons(store)
        if kept.holds_in(results.experiment)
        and species_key(kept.species) == species_key(species)
        and kept.lesson.learnt_in != results.experiment_id
        and (kept.lesson.model, kept.lesson.opinion) == (results.models[0], opinion_id)
    ]
    return Lesson(
        species=species,
        model=results.models[0],
        opinion=opinion_id,
        learnt_in=results.experiment_id,
        verdicts=0,
        wrong_before=0,
        wrong_after=0,
        seed=earlier[-1].seed if earlier else None,
        germinated=earlier[-1].germinated if earlier else None,
    )


def _of_what_helps(start: Lesson, fitted: Lesson, seed: Score, germinated: Score) -> Lesson:
    """A lesson that answers anew only the questions on which the fit did better."""
    after = [one.wrong_after if one.is_better else one.wrong_before for one in (seed, germinated)]
    changes = {
        "verdicts": seed.asked,
        "wrong_before": len(seed.wrong_before | germinated.wrong_before),
        "wrong_after": len(after[0] | after[1]),
        "seed": fitted.seed if seed.is_better else start.seed,
        "germinated": fitted.germinated if germinated.is_better else start.germinated,
    }
    return start.model_copy(update=changes)


def _describe_trial(seed: Score, germinated: Score) -> Iterator[str]:
    yield "Each verdict was tried on a fit that had not seen it."
    for question, score in (("Is it a seed?", seed), ("Has it germinated?", germinated)):
        before, after = len(score.wrong_before), len(score.wrong_after)
        worth = "better" if score.is_better else "too little gain" if after < before else "no gain"
        if score.asked:
            yield f"{question} Wrong on {before} of {score.asked} before, {after} after: {worth}."


def _describe_change(lesson: Lesson, before: Results, after: Results) -> Iterator[str]:
    old, new = (
        {seed.id: seed for dish in dishes_of(one, lesson.species) for seed in dish.candidates}
        for one in (before, after)
    )
    pairs = [
        (old[find], new[find]) for find in old.keys() & new.keys() if not new[find].corrections
    ]
    changed = sum(
        a.rejected != b.rejected or (not b.rejected and a.onset_frame != b.onset_frame)
        for a, b in pairs
    )
    yield f"Applied {lesson.id}, which changed {changed} of the {len(pairs)} unreviewed calls."
    if not lesson.species:
        yield "It holds for this experiment only; name the species in the design to keep a lesson."
