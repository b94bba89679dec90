// Germination curves, one a dish. The server lays the chart out, as it does for the report.

import { h, svg } from "./ui.js";

const [WIDTH, HEIGHT, LEFT, RIGHT, TOP, BOTTOM] = [340, 250, 38, 12, 8, 34];

const pen = ({ colour, dashes }) => ({
  class: "curve",
  stroke: colour,
  "stroke-dasharray": dashes.join(" ") || "none",
});

function axes(chart, x, y) {
  const label = (place, anchor, text) => svg("text", { ...place, "text-anchor": anchor }, text);
  const rule = (percent) =>
    svg("path", { class: "rule", d: `M${LEFT} ${y(percent)}H${WIDTH - RIGHT}` });
  const percents = [0, 25, 50, 75, 100];
  return [
    percents.map(rule),
    percents.map((percent) => label({ x: LEFT - 5, y: y(percent) + 4 }, "end", `${percent}%`)),
    chart.ticks.map((hour) => label({ x: x(hour), y: y(0) + 15 }, "middle", +hour.toPrecision(6))),
    label({ x: x(chart.end / 2), y: HEIGHT - 3 }, "middle", chart.time_label),
  ];
}

// `point(name)` picks one dish's curve out, and `point()` none.
export function curves(chart) {
  const x = (hour) => LEFT + ((WIDTH - LEFT - RIGHT) * hour) / chart.end;
  const y = (percent) => HEIGHT - BOTTOM - ((HEIGHT - BOTTOM - TOP) * percent) / 100;
  const lines = chart.lines.map((line) => {
    const corners = line.points.map(([hour, percent]) => `${x(hour)} ${y(percent)}`);
    return svg("path", { ...pen(line), d: `M${corners.join("L")}` }, svg("title", {}, line.dish));
  });
  const frame = { class: "chart", viewBox: `0 0 ${WIDTH} ${HEIGHT}` };
  const drawing = svg(
    "svg",
    { ...frame, role: "img", "aria-label": "Germination curves" },
    axes(chart, x, y),
    lines,
  );
  const keys = chart.legend.map((line) => {
    const sample = svg("path", { ...pen(line), d: "M0 4H28" });
    return h(
      "span",
      {},
      svg("svg", { class: "chart line", viewBox: "0 0 28 8" }, sample),
      line.label,
    );
  });
  const point = (name) => {
    drawing.classList.toggle("pointed", name !== undefined);
    for (const [index, line] of lines.entries())
      line.classList.toggle("chosen", chart.lines[index].dish === name);
  };
  return { elements: [drawing, h("div", { class: "legend" }, keys)], point };
}
