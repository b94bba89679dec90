// The blind audit: calling randomly drawn seeds with no sight of the model's calls.

import { firstAndLast, strip } from "./strip.js";
import {
  button,
  card,
  facts,
  get,
  h,
  hours,
  notice,
  number,
  post,
  quiet,
  row,
  show,
} from "./ui.js";

export async function auditView(root, { api }) {
  const draw = async () => {
    const audit = await get(`${api}/audit`);
    const body = audit.strip
      ? judging(audit, api, draw)
      : [audit.result && result(audit.result, api), starting(audit, api, draw)];
    show(root, h("div", { class: "stack judging" }, body));
  };
  await draw();
}

function starting({ drawn }, api, draw) {
  const count = h("input", { type: "number", min: 1, max: 1000, value: 30 });
  const start = async () => {
    await post(`${api}/audit`, { seeds: Number(count.value) });
    await draw();
  };
  return card(
    drawn ? h("h2", {}, "Add to the sample") : h("h1", {}, "Blind audit"),
    !drawn &&
      h(
        "p",
        {},
        "Call seeds drawn at random, without seeing their names or what the model said. You get the agreement and the onset bias, for a paper’s methods.",
      ),
    quiet(
      "It is blind only if you have not looked at the calls: do it before the review, or ask someone else. Answers change no result.",
    ),
    h(
      "label",
      {},
      "Seeds to draw",
      h("div", { class: "joined" }, count, button("Draw", start, { class: "primary" })),
    ),
  );
}

function judging({ position, drawn, strip: seed }, api, draw) {
  const answer = async (at, kind, frame) => {
    await post(`${api}/audit/answers`, { position: at, answer: kind, frame });
    await draw();
  };
  return card(
    h(
      "div",
      { class: "heading" },
      h(
        "div",
        { class: "stack" },
        h("h1", {}, `Seed ${position + 1} of ${drawn}`),
        h("p", {}, "When did it germinate?"),
      ),
      firstAndLast(seed),
    ),
    h("progress", { value: position, max: drawn }),
    strip(seed, null, (item) => answer(position, "onset", item.frame)),
    h(
      "div",
      { class: "buttons" },
      button("Never", () => answer(position, "never"), { key: "n" }),
      button("Cannot tell", () => answer(position, "unsure"), { key: "x" }),
      button("Undo", () => answer(position - 1, null), { key: "u", disabled: position === 0 }),
    ),
  );
}

function result(found, api) {
  const range = (pair, format) => (pair ? ` (${pair.map(format).join(" to ")})` : "");
  const percent = (value) => number(value, 0, "%");
  const signed = (value) => (value > 0 ? "+" : "") + hours(value);
  const line = (name, ...cells) =>
    h(
      "tr",
      {},
      h("th", {}, name),
      cells.map((cell) => h("td", {}, cell)),
    );
  return card(
    h("h1", {}, `Audit of ${found.seeds} seeds`),
    facts({
      "Agreement (95% interval)": percent(found.percent) + range(found.percent_interval, percent),
      "Cohen’s kappa": number(found.kappa, 2),
      "Onset bias, model less you": signed(found.bias_h) + range(found.bias_interval_h, signed),
      "Median onset difference": hours(found.median_error_h),
    }),
    h(
      "table",
      {},
      h(
        "thead",
        {},
        h(
          "tr",
          {},
          ["", "Model: germinated", "Model: not"].map((text) => h("th", {}, text)),
        ),
      ),
      h(
        "tbody",
        {},
        line("You: germinated", found.both, found.only_person),
        line("You: not", found.only_model, found.neither),
      ),
    ),
    found.reviewed_before > 0 &&
      notice(
        `${found.reviewed_before} of the seeds drawn had been reviewed before, with the model’s call in view.`,
      ),
    quiet(
      `Against model ${found.models.join(" and ")} before any correction. Left out: ${found.unsure} that you could not tell, and ${found.not_found} that this analysis does not find. Seeds that the model missed cannot be drawn.`,
    ),
    row(
      h("a", { class: "button", href: `${api}/audit.csv`, download: true }, "Download audit.csv"),
    ),
  );
}
