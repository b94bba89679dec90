"""`sproutwatch run`, `status`, `watch` and `doctor`."""

import json
from typing import Annotated, Any

import typer

from sproutwatch.cli.options import (
    Broker,
    ConfigFile,
    DataDir,
    ModelFile,
    broker_settings,
    open_store,
)
from sproutwatch.util.times import format_hours


def run(config: ConfigFile = None, model: ModelFile = None) -> None:
    """Run the daemon until it is stopped."""
    import logging
    import signal

    from sproutwatch.config import load_config

    settings = load_config(config)
    from sproutwatch.daemon.clock import SystemClock
    from sproutwatch.daemon.service import Daemon
    from sproutwatch.vision.model import Model

    # A wrong argument should fail now; an installed model that fails only raises an alert.
    if model:
        Model(model, provider="cpu")
    logging.basicConfig(level=logging.INFO, format="%(levelname)s %(message)s")
    daemon = Daemon(settings, SystemClock(), model)
    for request in (signal.SIGTERM, signal.SIGINT):
        signal.signal(request, lambda *_: daemon.stopping.set())
    daemon.run()


def status(
    config: ConfigFile = None,
    data: DataDir = None,
    as_json: Annotated[bool, typer.Option("--json", help="Print it as JSON.")] = False,
) -> None:
    """Show this rig's health and dishes. It needs no broker."""
    from sproutwatch.mqtt.local_status import local_status

    said = local_status(open_store(config, data))
    typer.echo(json.dumps(said) if as_json else "\n".join(_status_lines(said)))


def watch(
    config: ConfigFile = None,
    broker: Broker = None,
    rig: Annotated[str, typer.Option(help="Only this rig.", show_default=False)] = "+",
    once: Annotated[bool, typer.Option("--once", help="Print the present state and end.")] = False,
) -> None:
    """Show the dishes of the rigs on a broker, live."""
    from sproutwatch.cli.output import live_view
    from sproutwatch.mqtt.clients.watch import Watcher

    watcher, mqtt = Watcher(rig), broker_settings(config, broker)
    watcher.connect(mqtt)
    with live_view(watcher, every_s=1) as refresh:
        while not once:
            watcher.follow(0.2)
            refresh()


def doctor(config: ConfigFile = None) -> None:
    """Check camera, model, broker, clock and disk, and say how to mend each."""
    from sproutwatch.cli.doctor import examine
    from sproutwatch.config import load_config

    failed = False
    for finding in examine(load_config(config)):
        typer.echo(f"{'FAIL' if finding.remedy else 'ok':<5}{finding.subject:<8}{finding.text}")
        if finding.remedy:
            typer.echo(f"{'':<13}To mend: {finding.remedy}")
            failed = True
    raise typer.Exit(int(failed))


def _status_lines(said: dict[str, Any]) -> list[str]:
    running = said["daemon_running"]
    facts = {"rig": said.get("rig"), "daemon": "running" if running else "NOT RUNNING"}
    if experiment := said.get("experiment"):
        state = "running" if experiment["running"] else "ended"
        named = f"{experiment['id']} {experiment['name']}".strip()
        facts["experiment"] = f"{named}, {state}, capture {experiment['captures']}"
    if "at" in said:
        facts |= {
            "as of": said["at"],
            "last good frame": said["last_good_frame_at"] or "none yet",
            "next capture": said["next_capture_at"] if running else None,
            "waiting": f"{said['frames_waiting']} frames, {said['messages_waiting']} messages",
            "disk": f"{said['disk']['free_mb']} MB free, {said['disk']['days_left']:.0f} days",
            "model": said["model"] and f"{said['model']} on {said['provider']}",
        }
    lines = [f"{name:<17}{value}" for name, value in facts.items() if value]
    lines += [f"{'ALERT':<17}{alert['message']}" for alert in said["alerts"]]
    for dish in said["dishes"]:
        count = f"{dish['germinated']}/{dish['seeds']} germinated" if dish["seeds"] else "no count"
        hours, flags = format_hours(dish["hours"]), " ".join(dish["flags"])
        lines.append(f"{dish['dish']:<17}{count} at {hours} h  {flags}")
    return lines
