"""What the tests of learning share."""

from sproutwatch.design import DishDesign
from sproutwatch.results.builder import load_results
from sproutwatch.store.experiments import find_experiment, write_designs


def results_of(store, experiment=None):
    return load_results(store, find_experiment(store, experiment))


def as_they_lie(results):
    """An order of review that leaves some errors, which the queue's might not."""
    return [(dish, find) for dish in results.dishes for find in dish.candidates]


def calls(store, experiment=None):
    dishes = results_of(store, experiment).dishes
    return {
        s.id: "no seed" if s.rejected else s.onset_frame for dish in dishes for s in dish.candidates
    }


def name_species(store, **by_dish):
    designs = {dish: DishDesign(species=species) for dish, species in by_dish.items()}
    write_designs(store, find_experiment(store).id, designs)
