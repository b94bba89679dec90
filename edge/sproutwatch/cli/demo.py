"""`sproutwatch demo`."""

from pathlib import Path
from typing import TYPE_CHECKING, Annotated

import typer

from sproutwatch.cli.options import Broker, ModelFile, broker_settings

if TYPE_CHECKING:
    from sproutwatch.demo.truth import Score


def demo(
    out: Annotated[Path, typer.Option(help="Folder for the report and the rig's data.")] = Path(
        "demo-output"
    ),
    hours: Annotated[float, typer.Option(min=0.5, max=336, help="Simulated time.")] = 48,
    seed: Annotated[int, typer.Option(min=0, help="Another number gives other dishes.")] = 0,
    broker: Broker = None,
    model: ModelFile = None,
) -> None:
    """Watch 12 simulated dishes germinate, through the real daemon, model and MQTT."""
    from contextlib import nullcontext

    from sproutwatch.cli.output import live_view
    from sproutwatch.demo.broker import loopback_broker
    from sproutwatch.demo.run import Demo
    from sproutwatch.vision.model import Model

    Model(model).warm_up()
    with nullcontext(broker_settings(None, broker)) if broker else loopback_broker() as mqtt:
        host, port = mqtt.address
        typer.echo(f"Publishing to {host}:{port} under sproutwatch/demo/")
        rig = Demo(out, mqtt, hours, seed, model)
        typer.echo(f"The rig's page, while the demo runs: {rig.daemon.page.listen()}")
        with live_view(rig.watcher, every_s=15) as refresh:
            _, score = rig.run(refresh)
    _compare(score)
    typer.echo(f"Report: {(out / 'report.html').resolve()}")
    typer.echo(f"To review the seeds: sproutwatch serve {out / 'data'}")


def _compare(score: "Score") -> None:
    from statistics import mean, median

    typer.echo("Against the simulation's truth:")
    typer.echo(f"  seeds found        {score.found} of {score.sown}, and {score.invented} false")
    typer.echo(f"  final calls right  {score.right_calls} of {score.sown}")
    if errors_h := score.onset_errors_h:
        typical_h = median(map(abs, errors_h))
        typer.echo(
            f"  onset error        median {typical_h:.1f} h, mean bias {mean(errors_h):+.1f} h"
        )
