"""The charts as SVG and PDF, with text that a drawing program can still edit."""

import math
import textwrap
from collections.abc import Sequence
from pathlib import Path

import matplotlib
from matplotlib.axes import Axes
from matplotlib.figure import Figure

from sproutwatch.errors import SproutwatchError
from sproutwatch.reports.figures.charts import Chart, dish_charts
from sproutwatch.reports.study import Study

_PANELS_A_PAGE = 12
_STYLE = {
    "font.size": 9,
    "axes.spines.top": False,
    "axes.spines.right": False,
    "lines.scale_dashes": False,
    "text.parse_math": False,  # a treatment may hold dollar signs
    "svg.fonttype": "none",
    "pdf.fonttype": 42,  # journals refuse the default Type 3 fonts
}


def write_svg(study: Study, path: Path) -> None:
    with matplotlib.rc_context(_STYLE):  # type: ignore[arg-type]
        _page(study, _charts(study), columns=2).savefig(path, format="svg")


def write_pdf(study: Study, path: Path) -> None:
    """A page for each chart, then the single dishes."""
    from matplotlib.backends.backend_pdf import PdfPages

    charts, panels = _charts(study), dish_charts(study.dishes)
    with matplotlib.rc_context(_STYLE), PdfPages(path) as pages:  # type: ignore[arg-type]
        for chart in charts:
            pages.savefig(_page(study, [chart], columns=1))
        for index in range(0, len(panels), _PANELS_A_PAGE):
            pages.savefig(_panel_page(study, panels[index : index + _PANELS_A_PAGE]))


def _charts(study: Study) -> list[Chart]:
    if charts := study.charts():
        return charts
    raise SproutwatchError("there is nothing to plot: no dish has been counted over time")


def _page(study: Study, charts: Sequence[Chart], columns: int) -> Figure:
    columns = min(columns, len(charts))
    rows = math.ceil(len(charts) / columns)
    figure = Figure((6.3 * columns, 3.7 * rows), layout="constrained")
    for index, chart in enumerate(charts, 1):
        axes = figure.add_subplot(rows, columns, index)
        _draw(axes, chart, most_ticks=8)
        axes.set(xlabel=chart.time_label, ylabel="Germinated (%)")
        axes.set_title(f"{chart.title}{_so_far(study)}\n{chart.caption}", loc="left", size=9)
        _add_legend(axes, chart)
    return figure


def _panel_page(study: Study, charts: Sequence[Chart]) -> Figure:
    columns = min(4, len(charts))
    rows = math.ceil(len(charts) / columns)
    figure = Figure((2.1 * columns + 0.8, 1.8 * rows + 0.5), layout="constrained")
    for index, chart in enumerate(charts, 1):
        axes = figure.add_subplot(rows, columns, index)
        _draw(axes, chart, most_ticks=4)
        axes.set_title(textwrap.fill(f"{chart.title}  {chart.caption}", 28), loc="left", size=9)
    label = max(charts, key=lambda chart: chart.assumed_zero).time_label
    figure.supxlabel(label + _so_far(study), size=9)
    figure.supylabel("Germinated (%)", size=9)
    return figure


def _so_far(study: Study) -> str:
    return ", so far" if study.running else ""


def _draw(axes: Axes, chart: Chart, most_ticks: int) -> None:
    for start, end in chart.gaps:
        axes.axvspan(start, end, color="#e4e4e4", linewidth=0)
    for line in chart.lines:
        if line.band:
            axes.fill_between(*line.band, color=line.colour, alpha=0.15, linewidth=0)
        axes.plot(line.times, line.percent, color=line.colour, dashes=line.dashes, linewidth=1.4)
    axes.set(xlim=(0, chart.end), ylim=(-1, 101), yticks=range(0, 101, 25))
    ticks = chart.ticks(most_ticks)
    axes.set_xticks(ticks, [f"{tick:g}" for tick in ticks])


def _add_legend(axes: Axes, chart: Chart) -> None:
    drawn = dict(zip((line.label for line in chart.lines), axes.lines, strict=True))
    if names := [line.label for line in chart.legend]:
        axes.legend(
            [drawn[name] for name in names],
            [textwrap.fill(name, 28, max_lines=3) for name in names],
            loc="upper left",
            bbox_to_anchor=(1, 1),
            frameon=False,
            ncols=math.ceil(len(names) / 14),
        )
