"""The `sproutwatch` command. Commands import the library when they run, so that help is quick."""

from sproutwatch.cli import experiment, learn, rig, upkeep
from sproutwatch.cli.analyze import analyze
from sproutwatch.cli.compare import compare
from sproutwatch.cli.count import count
from sproutwatch.cli.demo import demo
from sproutwatch.cli.detect import detect
from sproutwatch.cli.entry import make_app, run_app
from sproutwatch.cli.export import export
from sproutwatch.cli.indices import indices
from sproutwatch.cli.measure import measure
from sproutwatch.cli.pull import pull
from sproutwatch.cli.reanalyse import reanalyse
from sproutwatch.cli.serve import serve

app = make_app("Time-lapse germination scoring for petri dishes.")
for command in (demo, rig.run, rig.status, rig.watch, rig.doctor, upkeep.prune, upkeep.backup):
    app.command()(command)
app.add_typer(upkeep.model_app, name="model")
app.add_typer(experiment.app, name="experiment")
app.add_typer(learn.app, name="learn")
app.command()(analyze)
app.command()(count)
app.command()(detect)
app.command()(measure)
for reader in (indices, export, compare, pull, reanalyse, serve):
    app.command()(reader)


def main() -> None:
    run_app(app)
