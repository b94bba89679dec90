// The frame round the views: tabs, the choice of experiment, keys, and asking the rig what is new.
//
// A view is `async (root, context)`. It may return a function, which is told of each answer.

import { auditView } from "./audit.js";
import { downloadsView } from "./downloads.js";
import { liveView } from "./live.js";
import { reviewView } from "./review.js";
import { setupView } from "./setup.js";
import { card, get, h, notice, quiet, show } from "./ui.js";

const POLL_MS = 2000;
const VIEWS = {
  live: ["Live", liveView],
  setup: ["Set-up", setupView],
  review: ["Review", reviewView],
  audit: ["Audit", auditView],
  downloads: ["Downloads", downloadsView],
};
const $ = (id) => document.getElementById(id);
let shown = null;

function contextOf(rig) {
  const [name, query] = location.hash.slice(1).split("?");
  const params = Object.fromEntries(new URLSearchParams(query));
  const experiment = rig.experiments.find((e) => e.id === params.e) ?? rig.experiments[0];
  const link = (view, more) => {
    const kept = new URLSearchParams({ ...(params.e && { e: params.e }), ...more }).toString();
    return `#${view}${kept && "?"}${kept}`;
  };
  const view = name in VIEWS ? name : rig.controls ? "live" : "review";
  return { rig, view, params, experiment, link, reload, api: `experiments/${experiment?.id}` };
}

function drawHeader({ rig, view, experiment, link }) {
  document.title = `${show($("rig"), rig.name).textContent} · Sproutwatch`;
  const titles = rig.controls ? {} : { live: "Results", setup: "Design" };
  show(
    $("tabs"),
    Object.entries(VIEWS).map(([name, [title]]) =>
      h("a", { href: link(name), "aria-current": name === view && "page" }, titles[name] ?? title),
    ),
  );
  show(
    $("experiments"),
    rig.experiments.map((e) =>
      h(
        "option",
        { value: e.id, selected: e.id === experiment.id },
        e.name ? `${e.name} (${e.id})` : e.id,
      ),
    ),
  );
  $("experiments").hidden = rig.experiments.length < 2;
  $("experiments").onchange = ({ target }) =>
    (location.hash = target.selectedIndex ? `${view}?e=${target.value}` : view);
}

function nothingYet(root, { link }) {
  show(
    root,
    card(
      h("h1", {}, "No experiment yet"),
      h("p", {}, h("a", { href: link("setup") }, "Set one up"), "."),
    ),
  );
}

async function reload() {
  const mine = {};
  shown = mine;
  const root = h("main", { id: "view" }, quiet("Loading…"));
  $("view").replaceWith(root);
  try {
    const context = contextOf(await get("rig"));
    const needsOne = !context.experiment && !["live", "setup"].includes(context.view);
    drawHeader(context);
    mine.update = await (needsOne ? nothingYet : VIEWS[context.view][1])(root, context);
    mine.context = context;
  } catch (error) {
    show(root, notice(error.message));
    mine.failed = true;
  }
}

async function poll() {
  const mine = shown;
  if (mine.failed) return reload();
  if (!mine.context || document.hidden) return;
  const context = contextOf(await get("rig"));
  if (mine !== shown) return;
  const listed = ({ rig }) => JSON.stringify(rig.experiments.map((e) => [e.id, e.name]));
  if (listed(context) !== listed(mine.context)) drawHeader(context);
  mine.context = context;
  await mine.update?.(context);
}

async function keepPolling() {
  $("offline").hidden = await poll().then(
    () => true,
    () => false,
  );
  setTimeout(keepPolling, POLL_MS);
}

addEventListener("keydown", (event) => {
  if (
    event.repeat ||
    event.ctrlKey ||
    event.metaKey ||
    event.altKey ||
    event.target.matches("input, select")
  )
    return;
  const key = event.key.length === 1 ? event.key.toLowerCase() : event.key;
  const target = [...document.querySelectorAll("[aria-keyshortcuts]")].find(
    (b) => b.ariaKeyShortcuts === key,
  );
  if (target) event.preventDefault();
  target?.click();
});
addEventListener("hashchange", reload);
await reload();
keepPolling();
