"""The report: one HTML file that needs nothing beside it, and runs no script."""

import math
from collections import defaultdict
from typing import Any

import numpy as np
from jinja2 import Environment, PackageLoader, StrictUndefined

from sproutwatch import __version__
from sproutwatch.flags import FLAG_TEXTS
from sproutwatch.reports.figures.charts import dish_charts
from sproutwatch.reports.figures.overlays import EXCLUDED_RGB, GERMINATED_RGB, UNGERMINATED_RGB
from sproutwatch.reports.figures.pictures import dish_pictures
from sproutwatch.reports.study import Study
from sproutwatch.results.summary import VIGOUR, DishSummary

_MAX_LISTED = 3
MEASURE_TITLES = {
    "germ_percent": "Germination",
    "t50_h": "t50",
    "mean_germ_time_h": "Mean time",
    "restricted_mean_time_h": "Restricted mean time",
}
_PHOTO_MEASURE_TITLES = {"germ_percent": MEASURE_TITLES["germ_percent"]}


def render_report(study: Study) -> str:
    (summary,) = study.summaries
    flagged, gaps = defaultdict(list), defaultdict(list)
    for counted in study.dishes:
        for flag in counted.flags:
            flagged[flag].append(counted.dish.name)
        for start_h, end_h in counted.dish.gaps_h:
            gaps[round(start_h, 1), round(end_h, 1)].append(counted.dish.name)
    return _render(
        "photos.html" if summary.of_photos else "report.html",
        study,
        summary=summary,
        pictures=dish_pictures(*study.evidence) if study.evidence else [],
        panels=dish_charts(study.dishes),
        flagged=flagged,
        vigour=[row for dish in summary.all_dishes if (row := _vigour_row(dish))],
        gaps=sorted(gaps.items()),
    )


def _vigour_row(dish: DishSummary) -> dict[str, Any] | None:
    seeds = dish.counted_seeds
    known = {n: [v for seed in seeds if (v := getattr(seed, n)) is not None] for n in VIGOUR}
    medians = {name: float(np.median(values)) if values else None for name, values in known.items()}
    if not dish.timed:
        medians["reached_length_h"] = None
    counts = {"dish": dish.name, "seeds": len(seeds), "reached": len(known["reached_length_h"])}
    return medians | counts if any(known.values()) else None


def render_comparison(study: Study) -> str:
    return _render("comparison.html", study)


def _render(template: str, study: Study, **values: Any) -> str:
    environment = Environment(
        loader=PackageLoader("sproutwatch.reports"),
        autoescape=True,
        undefined=StrictUndefined,
        trim_blocks=True,
        lstrip_blocks=True,
    )
    environment.filters |= {"fixed": fixed, "figures": _figures, "p": p_value, "points": _points}
    environment.globals |= {
        "flag_texts": FLAG_TEXTS,
        "measure_titles": _PHOTO_MEASURE_TITLES if study.of_photos else MEASURE_TITLES,
        "box_colours": (GERMINATED_RGB, UNGERMINATED_RGB, EXCLUDED_RGB),
        "version": __version__,
        "study": study,
        "unit": study.schedule.unit,
        "decimals": 1 if study.schedule.unit == "h" else 2,
    }
    return environment.get_template(template).render(values)


def fixed(value: float | None, decimals: int = 1) -> str:
    if value is None:
        return "–"
    return f"{round(value, decimals) + 0.0:.{decimals}f}".replace("-", "−")


def _figures(value: float | list[float] | None) -> str:
    """Four significant figures, or three for small values, in at most seven characters."""
    if isinstance(value, list):
        listed = "; ".join(map(_figures, value[:_MAX_LISTED])) or "–"
        return f"{listed}; …" if len(value) > _MAX_LISTED else listed
    if value is None:
        return "–"
    if 0 < abs(value) < 0.01:
        return f"{value:.2e}".replace("e-0", "e-").replace("-", "−")
    return f"{value:.0f}" if 1e4 <= abs(value) < math.inf else f"{value:.4g}"


def p_value(p: float | None) -> str:
    return "–" if p is None else "< 0.001" if p < 0.001 else f"{p:.3f}"


def _points(times: np.ndarray, percent: np.ndarray, end: float, size_wh: tuple[int, int]) -> str:
    """SVG points from the plot's top left corner. Those inside a level stretch add nothing."""
    x, y = times / end * size_wh[0], (1 - percent / 100) * size_wh[1]
    level = np.diff(y) == 0
    kept = ~(np.r_[False, level] & np.r_[level, False])
    return " ".join(f"{a:.1f},{b:.1f}" for a, b in zip(x[kept], y[kept], strict=True))
