// Live: the rig's health, the grid with its seeds marked, and the curves.

import { curves } from "./curves.js";
import { dishPicture, marksLegend } from "./dish.js";
import {
  button,
  card,
  clock,
  facts,
  get,
  h,
  hours,
  notice,
  number,
  post,
  quiet,
  radicle,
  row,
  show,
} from "./ui.js";

export async function liveView(root, first) {
  const [top, body] = [h("div", { class: "stack" }), h("div", { class: "stack" })];
  let results, version, topVersion;
  const update = async (context) => {
    const now = JSON.stringify([context.experiment, context.rig.analysed_frame]);
    if (now !== version) {
      results = context.experiment && (await get(context.api));
      show(body, results?.dishes.length ? dishesAndCurves(results, context) : waiting(context));
      version = now;
    }
    const topNow = JSON.stringify([now, context.rig.status, nextCapture(context.rig.status)]);
    if (topNow !== topVersion) show(top, alerts(context, results), headline(context, results));
    topVersion = topNow;
  };
  await update(first);
  show(root, top, body);
  return update;
}

function nextCapture(status) {
  if (!status?.daemon_running || !status.next_capture_at) return undefined;
  const minutes = Math.ceil((new Date(status.next_capture_at) - Date.now()) / 60000);
  return clock(status.next_capture_at) + (minutes > 0 ? `, in ${minutes} min` : "");
}

function alerts({ rig, experiment, reload }, results) {
  if (!rig.controls) return null;
  const capture = Math.min(...Object.values(results?.resown ?? {}));
  const follow = async () => {
    if (!confirm(`End this experiment, and start a new one at capture ${capture}?`)) return;
    await post("experiments", { from_capture: capture });
    await reload();
  };
  return [
    rig.status.alerts.map((alert) =>
      notice(alert.message, " ", h("span", { class: "quiet" }, `Since ${clock(alert.opened_at)}`)),
    ),
    experiment?.running &&
      capture < Infinity &&
      row(button("Follow the new seeds as a new experiment", follow)),
  ];
}

function headline({ rig, experiment }, results) {
  const counted =
    results?.dishes.filter((dish) => dish.seeds && dish.germinated != null && !dish.excluded) ?? [];
  const sum = (key) => counted.reduce((total, dish) => total + dish[key], 0);
  const state =
    experiment &&
    h(
      "span",
      { class: experiment.running ? "chip on" : "chip" },
      experiment.running ? "running" : "ended",
    );
  const status = rig.controls ? rig.status : null;
  const planned =
    experiment?.running && experiment.planned_s ? ` of ${hours(experiment.planned_s / 3600)}` : "";
  return h(
    "section",
    { class: "card row spread" },
    row(h("h1", {}, experiment ? experiment.name || experiment.id : "No experiment yet"), state),
    facts({
      [experiment?.running ? "Germinated so far" : "Germinated"]: counted.length
        ? `${sum("germinated")} of ${sum("seeds")}`
        : undefined,
      Time: counted.some((dish) => dish.hours > 0)
        ? hours(Math.max(...counted.map((dish) => dish.hours))) + planned
        : undefined,
      "Last capture": results?.last_capture_s ? clock(results.last_capture_s * 1000) : undefined,
      "Next capture": nextCapture(status),
      "To be analysed": status?.frames_waiting > 1 ? `${status.frames_waiting} frames` : undefined,
    }),
  );
}

function waiting({ experiment, link }) {
  if (experiment)
    return card(
      h("p", {}, experiment.running ? "No seeds have been seen yet." : "No seeds were seen."),
    );
  return card(
    h(
      "p",
      {},
      h("a", { href: link("setup") }, "Set up an experiment"),
      ", or just put sown dishes under the camera: the rig starts one when it sees seeds.",
    ),
  );
}

function cellOf(dish) {
  const match = /^([A-L])(\d+)$/.exec(dish.dish);
  return match && [match[1].charCodeAt(0) - 64, Number(match[2])];
}

function dishesAndCurves(results, { link }) {
  const { dishes } = results;
  const chart = results.chart && curves(results.chart);
  const lastColumn = dishes.every(cellOf)
    ? Math.max(...dishes.map((dish) => cellOf(dish)[1]))
    : Infinity;
  const asOnBench = lastColumn <= 6;
  const cards = dishes.map((dish) => {
    const style = asOnBench ? { "--cell": cellOf(dish).join(" / ") } : {};
    const pointing = {
      onpointerenter: () => chart?.point(dish.dish),
      onpointerleave: () => chart?.point(),
    };
    const kind = `card dish${dish.excluded ? " left-out" : ""}`;
    return h(
      "a",
      { class: kind, href: link("review", { dish: dish.dish }), style, ...pointing },
      dishPicture(dish),
      about(dish),
    );
  });
  const grid = h(
    "div",
    { class: "dishes", style: { "--columns": asOnBench ? Math.max(lastColumn, 3) : 4 } },
    cards,
  );
  return h(
    "div",
    { class: "split" },
    h("div", { class: "stack" }, grid, marksLegend()),
    h(
      "div",
      { class: "stack" },
      chart && card(h("h2", {}, "Germination"), chart.elements),
      notes(results),
    ),
  );
}

function about(dish) {
  const sown =
    dish.seeds_sown != null && dish.seeds_sown !== dish.seeds ? ` (${dish.seeds_sown} sown)` : "";
  const count = dish.seeds == null ? "no count" : `${dish.germinated} of ${dish.seeds}${sown}`;
  const stale =
    dish.picture.hours < dish.hours && quiet(`last seen at ${hours(dish.picture.hours)}`);
  const flags = dish.flags.filter((flag) => flag !== "time_zero_assumed");
  return h(
    "div",
    { class: "about" },
    h(
      "div",
      { class: "row spread" },
      h("b", {}, dish.dish),
      h("span", { class: "quiet" }, count),
      h("b", {}, number(dish.germ_percent, 0, "%")),
    ),
    dish.treatment && quiet(dish.treatment),
    !dish.notes.no_baseline &&
      quiet(`mean ${hours(dish.mean_germ_time)} · t50 ${hours(dish.t50_coolbear)}`),
    stale,
    flags.length > 0 &&
      row(
        flags.map((flag) =>
          h("span", { class: "chip", title: dish.notes[flag] }, flag.replaceAll("_", " ")),
        ),
      ),
  );
}

function notes({ dishes, running, not_found: notFound, notes: others, chart }) {
  const texts = Object.assign({}, ...dishes.map((dish) => dish.notes));
  const items = Object.entries(texts).map(([flag, text]) => {
    const names = dishes.filter((dish) => flag in dish.notes).map((dish) => dish.dish);
    return h(
      "li",
      {},
      h("b", {}, names.length === dishes.length ? "All dishes" : names.join(", ")),
      `: ${text}.`,
    );
  });
  const each = (key) =>
    [...new Set(dishes.map((dish) => +dish[key].toFixed(2)))].sort((a, b) => a - b).join(" or ");
  const when = dishes.every((dish) => dish.count_every_h)
    ? `every ${each("count_every_h")} h`
    : "at each picture";
  const counting = `Indices are counted ${when}, up to ${each("end_h")} h${running ? ", and are values so far" : ""}. `;
  return card(
    h("h2", {}, "Notes"),
    h(
      "ul",
      { class: "notes" },
      items,
      others.map((text) => h("li", {}, text)),
      notFound.length > 0 &&
        h("li", {}, h("b", {}, notFound.join(", ")), ": described, but not found in the pictures."),
    ),
    quiet(chart && counting, `Germinated means a ${radicle(dishes[0].criterion_mm)}.`),
  );
}
