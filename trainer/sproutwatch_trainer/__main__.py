"""For torchrun, which starts modules: `torchrun -m sproutwatch_trainer fit …`."""

from sproutwatch_trainer.cli import main

main()
