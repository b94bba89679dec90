// The form that describes an experiment: its name, sowing time, length, and what is in each dish.

import { button, h, show } from "./ui.js";

function localText(instantS) {
  const date = new Date(instantS * 1000);
  return new Date(date - date.getTimezoneOffset() * 60000).toISOString().slice(0, 16);
}

export class Details {
  constructor({ columns, dated = true, plannable = true }) {
    this.columns = columns;
    this.rows = new Map();
    this.name = h("input", { maxlength: 200 });
    this.sown = h("input", { type: "datetime-local", "aria-label": "Water contact" });
    this.days = h("input", {
      type: "number",
      min: 0.01,
      max: 366,
      step: "any",
      placeholder: "until stopped",
    });
    this.body = h("tbody");
    const now = button("Now", () => (this.sown.value = localText(Date.now() / 1000)));
    const heads = columns.map(({ key, title, fill }) =>
      h(
        "th",
        {},
        title,
        fill &&
          button("↓", () => this.fillDown(key), {
            "aria-label": `Fill ${title.toLowerCase()} down`,
            title: "Fill empty cells from the one above",
          }),
      ),
    );
    this.element = h(
      "form",
      { class: "stack", onsubmit: (event) => event.preventDefault() },
      h(
        "div",
        { class: "fields" },
        h("label", {}, "Name", this.name),
        dated &&
          h(
            "label",
            {},
            "Water contact; if empty, the first picture",
            h("div", { class: "joined" }, this.sown, now),
          ),
        plannable && h("label", {}, "Planned length in days", this.days),
      ),
      h(
        "div",
        { class: "scroll" },
        h(
          "table",
          { class: "design" },
          h("thead", {}, h("tr", {}, h("th", {}, "Dish"), heads)),
          this.body,
        ),
      ),
    );
  }

  // Rows in which something has been typed stay, whatever the camera sees.
  showDishes(names) {
    const typed = (name) => Object.values(this.rows.get(name)).some((input) => input.value);
    const all = [...new Set([...names, ...[...this.rows.keys()].filter(typed)])];
    all.sort((a, b) => a.localeCompare(b, "en", { numeric: true }));
    if (all.join("\n") === [...this.rows.keys()].join("\n")) return;
    this.rows = new Map(
      all.map((name) => [name, this.rows.get(name) ?? inputsFor(name, this.columns)]),
    );
    show(
      this.body,
      [...this.rows].map(([name, inputs]) =>
        h(
          "tr",
          {},
          h("th", {}, name),
          Object.values(inputs).map((input) => h("td", {}, input)),
        ),
      ),
    );
  }

  fillDown(key) {
    let above = "";
    for (const inputs of this.rows.values()) above = inputs[key].value ||= above;
  }

  fill({ name, sown_at_s: sownS, planned_days: days, dishes }) {
    this.name.value = name;
    this.sown.value = sownS ? localText(sownS) : "";
    this.days.value = days ?? "";
    this.showDishes([...this.rows.keys(), ...Object.keys(dishes)]);
    for (const [dish, inputs] of this.rows) {
      for (const key in inputs) inputs[key].value = dishes[dish]?.[key] ?? "";
    }
  }

  // An old experiment's name, sowing time and mishaps are not part of its set-up.
  repeat({ planned_days: days, dishes }) {
    const kept = [this.name.value, this.sown.value];
    const again = Object.entries(dishes).map(([name, design]) => [
      name,
      { ...design, excluded: "" },
    ]);
    this.fill({ planned_days: days, dishes: Object.fromEntries(again) });
    [this.name.value, this.sown.value] = kept;
  }

  read() {
    if (!this.element.reportValidity()) throw new Error("one of the values cannot be used");
    const value = (input) =>
      input.type === "number" ? (input.value ? Number(input.value) : null) : input.value;
    const design = (inputs) =>
      Object.fromEntries(Object.entries(inputs).map(([key, input]) => [key, value(input)]));
    return {
      name: this.name.value,
      sown_at_s: this.sown.value ? new Date(this.sown.value) / 1000 : null,
      planned_days: value(this.days),
      dishes: Object.fromEntries([...this.rows].map(([name, inputs]) => [name, design(inputs)])),
    };
  }

  // Only what was edited, so that saving neither rounds a sowing time nor undoes another's edit.
  changesSince(before) {
    const differing = (now, then = {}) =>
      Object.fromEntries(Object.entries(now).filter(([key, value]) => value !== then[key]));
    const { dishes, ...rest } = this.read();
    const edited = Object.entries(dishes).map(([name, design]) => [
      name,
      differing(design, before.dishes[name]),
    ]);
    return { ...differing(rest, before), dishes: Object.fromEntries(edited) };
  }
}

function inputsFor(dish, columns) {
  const input = ({ title, number }) => {
    const limits = number ? { type: "number", min: 0, step: "any" } : { maxlength: 200 };
    return h("input", { "aria-label": `${dish} ${title.toLowerCase()}`, ...limits });
  };
  return Object.fromEntries(columns.map((column) => [column.key, input(column)]));
}
