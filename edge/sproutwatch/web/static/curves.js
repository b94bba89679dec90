// Germination curves, one a dish. Dishes of one treatment share a colour and a dash;
// where no treatments differ, each dish has its own.

import { h, svg } from "./ui.js";

const [WIDTH, HEIGHT, LEFT, RIGHT, TOP, BOTTOM] = [340, 250, 38, 12, 8, 34];
const DASHES = ["none", "7 3", "2 3", "9 3 2 3"];

function groupNames(dishes) {
  const factors = ["species", "lot", "treatment"];
  const levels = (factor) => new Set(dishes.map((dish) => dish.design[factor]));
  const varying = factors.filter((factor) => levels(factor).size > 1);
  if (!varying.length) return dishes.map((dish) => dish.dish);
  return dishes.map((dish) => varying.map((factor) => dish.design[factor] || `no ${factor}`).join(" / "));
}

function axes(endH, x, y) {
  const stepH = [1, 2, 3, 6, 12, 24, 48, 72, 168].find((step) => endH / step <= 7) ?? Math.ceil(endH / 7);
  const ticksH = Array.from({ length: Math.floor(endH / stepH) + 1 }, (_, at) => at * stepH);
  return [
    [0, 25, 50, 75, 100].map((percent) => [
      svg("line", { class: "rule", x1: LEFT, x2: WIDTH - RIGHT, y1: y(percent), y2: y(percent) }),
      svg("text", { x: LEFT - 5, y: y(percent) + 4, "text-anchor": "end" }, `${percent}%`),
    ]),
    ticksH.map((hour) => svg("text", { x: x(hour), y: y(0) + 15, "text-anchor": "middle" }, hour)),
    svg("text", { x: x(endH / 2), y: HEIGHT - 3, "text-anchor": "middle" }, "hours from time zero"),
  ];
}

// `point(name)` picks one dish's curve out, and `point()` none.
export function curves(allDishes, colours) {
  const dishes = allDishes.filter((dish) => dish.seeds && !dish.design.excluded);
  const names = groupNames(dishes);
  const groups = [...new Set(names)];
  const pen = (at) => ({ class: "curve", stroke: colours[at % colours.length], "stroke-dasharray": DASHES[at % DASHES.length] });
  const endH = Math.max(1, ...dishes.map((dish) => dish.end_h));
  const x = (hour) => LEFT + ((WIDTH - LEFT - RIGHT) * hour) / endH;
  const y = (percent) => HEIGHT - BOTTOM - ((HEIGHT - BOTTOM - TOP) * percent) / 100;
  const lines = dishes.map((dish, at) => {
    const steps = dish.curve.map(([hour, count]) => `H${x(hour)}V${y((100 * count) / dish.seeds)}`);
    const d = `M${x(0)} ${y(0)}${steps.join("")}H${x(dish.end_h)}`;
    return svg("path", { ...pen(groups.indexOf(names[at])), d }, svg("title", {}, dish.dish));
  });
  const chart = svg("svg", { class: "chart", viewBox: `0 0 ${WIDTH} ${HEIGHT}`, role: "img", "aria-label": "Germination curves" }, axes(endH, x, y), lines);
  const keys = groups.map((name, at) =>
    h("span", {}, svg("svg", { class: "chart line", viewBox: "0 0 28 8" }, svg("path", { ...pen(at), d: "M0 4H28" })), name));
  const point = (name) => {
    chart.classList.toggle("pointed", name !== undefined);
    lines.forEach((line, at) => line.classList.toggle("chosen", dishes[at].dish === name));
  };
  return { elements: [chart, h("div", { class: "legend" }, keys)], point };
}
