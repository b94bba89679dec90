// One seed through time, eight frames at once. Tapping narrows the span until frames are
// neighbours; then a tap names the first that shows a radicle.

import { button, h, hours, quiet, radicle, show } from "./ui.js";

const TILES = 8;

function spanOf(frames, low, high) {
  const last = frames.length - 1;
  const width = Math.min(Math.max(Math.round(high - low), TILES - 1), last);
  const start = Math.min(Math.max(Math.floor((low + high - width) / 2), 0), last - width);
  return [start, start + width];
}

// With no onset to centre on, it opens on the whole run.
function openingSpan(frames, onset) {
  const at = frames.findIndex((item) => item.frame === onset);
  return at < 0 ? [0, frames.length - 1] : spanOf(frames, at - 1, at);
}

function positions([low, high]) {
  const count = Math.min(TILES, high - low + 1);
  return Array.from(
    { length: count },
    (_, at) => low + Math.round(((high - low) * at) / Math.max(count - 1, 1)),
  );
}

export function preload({ frames }, onset) {
  for (const at of positions(openingSpan(frames, onset))) new Image().src = frames[at].picture;
}

const picture = (item) => h("img", { src: item.picture, alt: "no picture", draggable: "false" });

export const firstAndLast = ({ frames }) =>
  h(
    "div",
    { class: "ends" },
    [
      ["first", frames[0]],
      ["latest", frames.at(-1)],
    ].map(([name, item]) => h("figure", {}, picture(item), h("figcaption", {}, name))),
  );

export function strip({ frames, tile_mm: tileMm, criterion_mm: criterionMm }, onset, onPick) {
  const sought = radicle(criterionMm);
  const ruler = () =>
    criterionMm && h("i", { style: { width: `${(100 * criterionMm) / tileMm}%` } });
  const root = h("div", { class: "stack strip" });
  const move = (low, high) => () => draw(spanOf(frames, low, high));

  function tile(shown, at, adjacent) {
    const item = frames[shown[at]];
    const kind =
      item.frame === onset ? "onset" : onset != null && item.frame > onset ? "after" : "";
    const narrow = move(shown[at - 1] ?? 2 * shown[0] - shown[1], shown[at]);
    const label = [
      picture(item),
      ruler(),
      hours(item.hours),
      kind === "onset" && h("em", {}, "onset"),
    ];
    const properties = {
      key: `${at + 1}`,
      class: `tile ${kind}`,
      "aria-label": hours(item.hours),
      "data-frame": item.frame,
    };
    return button(label, adjacent ? () => onPick(item) : narrow, properties);
  }

  function draw([low, high]) {
    const [shown, width, last] = [positions([low, high]), high - low, frames.length - 1];
    const [adjacent, step] = [width < TILES, Math.ceil(width / 2)];
    show(
      root,
      h(
        "div",
        { class: "tiles" },
        shown.map((_, at) => tile(shown, at, adjacent)),
      ),
      quiet(
        adjacent
          ? `Tap the first frame that shows a ${sought}.`
          : `Frames are skipped. Tap the first with a ${sought}.`,
        criterionMm && " The bar is that long.",
      ),
      h(
        "div",
        { class: "buttons" },
        button("Earlier", move(low - step, high - step), { key: "ArrowLeft", disabled: low === 0 }),
        button("Later", move(low + step, high + step), {
          key: "ArrowRight",
          disabled: high === last,
        }),
        button("Wider", move(low - 2 * width, high + 2 * width), {
          key: "w",
          disabled: width === last,
        }),
        button("End", move(last, last), { key: "e", disabled: adjacent && high === last }),
      ),
    );
  }

  draw(openingSpan(frames, onset));
  return root;
}
