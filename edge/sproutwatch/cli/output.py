"""What commands print. Nothing here reads users' text as markup."""

import time
from collections.abc import Callable, Iterable, Iterator, Sequence
from contextlib import contextmanager
from typing import TYPE_CHECKING

from rich.console import Console
from rich.live import Live
from rich.progress import MofNCompleteColumn, Progress
from rich.table import Table

if TYPE_CHECKING:
    from sproutwatch.mqtt.clients.watch import Watcher
    from sproutwatch.results.model import Results

_MAX_WARNINGS = 10


def console(stderr: bool = False) -> Console:
    shown = Console(stderr=stderr, markup=False, highlight=False, emoji=False)
    if not shown.is_terminal:  # a file has no edge to wrap at
        shown.width = 400
    return shown


@contextmanager
def progress_bar(title: str, total: int) -> Iterator[Callable[[], None]]:
    """Yields the function to call after each step. The bar shows only on a terminal."""
    with _bar() as bar:
        task = bar.add_task(title, total=total)
        yield lambda: bar.advance(task)


@contextmanager
def task_bar() -> Iterator[Callable[[str, int, int], None]]:
    """The same for work that says, at each step, what it is doing and how far it has got."""
    with _bar() as bar:
        task = bar.add_task("Reading", total=None)
        yield lambda title, done, total: bar.update(
            task, description=title, completed=done, total=total
        )


def _bar() -> Progress:
    errors = Console(stderr=True)
    columns = (*Progress.get_default_columns(), MofNCompleteColumn())
    return Progress(*columns, console=errors, transient=True, disable=not errors.is_terminal)


@contextmanager
def live_view(watcher: "Watcher", every_s: float) -> Iterator[Callable[[], None]]:
    """Yields the function that redraws. Into a file, changes are printed `every_s` at most."""
    shown = Console()
    if shown.is_terminal:
        with Live(watcher, console=shown, auto_refresh=False) as live:
            yield _throttled(live.refresh, watcher, 0.15)
    else:
        yield _throttled(lambda: shown.print(watcher), watcher, every_s)
        shown.print(watcher)


def _throttled(draw: Callable[[], None], watcher: "Watcher", every_s: float) -> Callable[[], None]:
    drawn_s, drawn_changes = -every_s, -1

    def refresh() -> None:
        nonlocal drawn_s, drawn_changes
        if watcher.changes != drawn_changes and time.monotonic() - drawn_s >= every_s:
            drawn_s, drawn_changes = time.monotonic(), watcher.changes
            draw()

    return refresh


def show_table(header: Sequence[str], rows: Iterable[Sequence[object]]) -> None:
    table = Table(*header, box=None, pad_edge=False)
    for row in rows:
        table.add_row(
            *("–" if v is None else f"{v:.1f}" if isinstance(v, float) else str(v) for v in row)
        )
    console().print(table)


def show_results(results: "Results") -> None:
    if results.of_photos:
        _show_photos(results)
        return
    rows = []
    gaps: dict[tuple[float, float], list[str]] = {}
    for dish in results.dishes:
        shown = [dish.indices[name] for name in ("germ_percent", "mean_germ_time", "t50_coolbear")]
        flags = ", ".join(dish.flags)
        rows.append((dish.name, dish.seed_count, dish.germinated_count, *shown, flags))
        for gap_h in dish.gaps_h:
            gaps.setdefault(gap_h, []).append(dish.name)
    show_table(("dish", "seeds", "germinated", "%", "mean h", "t50 h", "flags"), rows)
    warnings = [note.text for note in results.notes]
    for (start_h, end_h), names in gaps.items():
        warnings.append(f"a gap from {start_h:.4g} h to {end_h:.4g} h in {', '.join(names)}")
    if len(warnings) > _MAX_WARNINGS:
        warnings[_MAX_WARNINGS:] = [f"and {len(warnings) - _MAX_WARNINGS} more; see the report"]
    warn(warnings)


def _show_photos(results: "Results") -> None:
    show_table(
        ("dish", "seeds", "germinated", "%", "doubtful", "flags"),
        [
            (
                *(dish.name, dish.seed_count, dish.germinated_count),
                *(dish.indices.get("germ_percent"), dish.doubtful_count, ", ".join(dish.flags)),
            )
            for dish in results.all_dishes
        ],
    )
    warn(note.text for note in results.notes)


def warn(warnings: Iterable[str]) -> None:
    for warning in warnings:
        console(stderr=True).print(f"warning: {warning}", soft_wrap=True)
