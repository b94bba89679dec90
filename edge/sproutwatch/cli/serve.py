"""`sproutwatch serve`."""

from pathlib import Path
from typing import Annotated

import typer


def serve(
    folder: Annotated[Path, typer.Argument(help="One that `analyze` wrote, or a rig's backup.")],
    port: Annotated[int, typer.Option(min=0, max=65535, help="0 takes any free one.")] = 8624,
) -> None:
    """Review and correct a folder's seeds in a browser, on this computer only."""
    import signal

    from sproutwatch.config import WebConfig
    from sproutwatch.store.database import Store
    from sproutwatch.store.experiments import find_experiment
    from sproutwatch.web.app import make_server
    from sproutwatch.web.folder import outputs_kept_current
    from sproutwatch.web.listening import open_socket, page_address
    from sproutwatch.web.site import Site

    site = Site(Store(folder))
    find_experiment(site.store)
    listener = open_socket(WebConfig(port=port), None)
    signal.signal(signal.SIGTERM, signal.default_int_handler)
    with outputs_kept_current(site):
        typer.echo(f"Open {page_address(listener)} to review {folder}. Ctrl-C ends it.")
        make_server(site, listener, None).run()
