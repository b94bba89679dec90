// A dish's picture with its seeds marked. Calls differ in shape as well as in colour.

import { h, pointIn, svg } from "./ui.js";

const CALLS = {
  germinated: "germinated",
  provisional: "provisional",
  ungerminated: "not yet",
  excluded: "excluded",
  rejected: "not a seed",
};

function shape(call, [x, y], radius, kind) {
  const r = radius * 0.75;
  if (call === "excluded")
    return svg("path", {
      class: kind,
      d: `M${x - r} ${y - r}l${2 * r} ${2 * r}m0 ${-2 * r}l${-2 * r} ${2 * r}`,
    });
  if (call === "rejected") return svg("path", { class: kind, d: `M${x - r} ${y}h${2 * r}` });
  if (call === "ungerminated") return svg("circle", { class: kind, cx: x, cy: y, r: radius });
  return svg("rect", {
    class: kind,
    x: x - radius,
    y: y - radius,
    width: 2 * radius,
    height: 2 * radius,
    rx: radius / 4,
  });
}

const marked = (call, place, radius) => [
  shape(call, place, radius, "under"),
  shape(call, place, radius, `mark ${call}`),
];

// With `onTap` it is large, numbered, and reports the seed or the bare point that was tapped.
export function dishPicture(dish, { current, onTap } = {}) {
  const [x, y, width, height] = dish.picture.box;
  const radius = 0.55 * dish.picture.seed_px;
  const marks = dish.marks.map((mark, at) =>
    svg(
      "g",
      { "data-mark": at },
      marked(mark.call, mark.now, radius),
      // Only the seed itself takes a tap, so that a missed one that touches it can be added.
      svg("circle", { class: "target", cx: mark.now[0], cy: mark.now[1], r: dish.picture.tap_px }),
      mark.seed === current &&
        svg("circle", { class: "mark current", cx: mark.now[0], cy: mark.now[1], r: 1.7 * radius }),
      onTap &&
        svg(
          "text",
          { x: mark.now[0], y: mark.now[1] - 1.2 * radius, "font-size": width / 30 },
          mark.seed,
        ),
    ),
  );
  const drawing = svg(
    "svg",
    {
      class: onTap ? "picture large" : "picture",
      viewBox: dish.picture.box.join(" "),
      role: "img",
      "aria-label": `Dish ${dish.dish}`,
    },
    svg("image", { href: dish.picture.address, x, y, width, height }),
    marks,
  );
  drawing.onclick = (event) => {
    const mark = dish.marks[event.target.closest("[data-mark]")?.dataset.mark];
    const point = pointIn(drawing, event);
    onTap?.(
      mark ? { x: mark.x, y: mark.y } : { x: point.x, y: point.y, frame: dish.picture.frame },
    );
  };
  return drawing;
}

export const marksLegend = () =>
  h(
    "div",
    { class: "legend" },
    Object.entries(CALLS).map(([call, meaning]) =>
      h(
        "span",
        {},
        svg("svg", { class: "picture", viewBox: "0 0 20 20" }, marked(call, [10, 10], 6.5)),
        meaning,
      ),
    ),
  );
