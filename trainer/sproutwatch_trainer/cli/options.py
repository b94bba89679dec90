"""Arguments and options that several commands share."""

from pathlib import Path
from typing import Annotated

from typer import Argument, Option

from sproutwatch_trainer.training.recipe import BACKBONES

Data = Annotated[list[Path], Argument(help="Folders of PASCAL VOC, COCO, YOLO or LabelMe labels.")]
Run = Annotated[Path, Option(help="The run's folder. The same command again resumes it.")]
DishPattern = Annotated[
    str | None,
    Option(help="A regular expression: pictures whose names match alike are of one dish."),
]
SkipBad = Annotated[bool, Option("--skip-bad", help="Leave out what `check` finds fault with.")]
Backbone = Annotated[
    str | None, Option(help=f"{', '.join(BACKBONES)}. [default: slim; edge for masks]")
]
Start = Annotated[
    str, Option("--from", help="imagenet, coco, random, shipped, or a checkpoint to fine-tune.")
]
HeadSteps = Annotated[int, Option(min=0, help="Steps with the backbone frozen.")]
DetectorSteps = Annotated[int | None, Option(min=0, help="Steps of the whole detector.")]
LookSteps = Annotated[int | None, Option(min=0, help="Steps of the edge network's second look.")]
BatchSize = Annotated[int, Option(min=1, help="Pictures a step, in each process.")]
Window = Annotated[int | None, Option("--window", help="Side of the squares trained on, in px.")]
Warp = Annotated[bool, Option(help="Rescale and turn freely, beyond flips and quarter turns.")]
SyntheticShare = Annotated[
    float, Option(min=0, max=0.95, help="Of each batch, where there are real pictures too.")
]
ValidateEvery = Annotated[int, Option(min=1, help="Steps between validations and checkpoints.")]
ValidationPictures = Annotated[int, Option(min=1, help="At most so many are scored each time.")]
Seed = Annotated[int, Option(min=0, max=2**32 - 1, help="Of every random choice.")]
Photos = Annotated[
    Path | None, Option(help="Real photos with pictures.csv and labels.csv, a point a seed.")
]
Without = Annotated[
    list[str] | None, Option(help="Leave out the photos with such names: 'rice-*'. Repeatable.")
]
Reviewed = Annotated[Path, Argument(help="A rig's data folder, or one of `analyze` or `count`.")]
Experiment = Annotated[str | None, Option(help="Id or name. [default: latest]")]
PerDish = Annotated[int, Option(min=1, help="Most pictures of one dish.")]
PER_DISH = 24
ModelName = Annotated[str, Option(help="What the rig calls the model.")]
Trials = Annotated[int, Option(min=1, help="Pairs of learning rate and dropout to try.")]
