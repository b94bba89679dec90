// The camera's view: focus, which dish is A1, the dishes' size, and outlines placed by hand.

import {
  button,
  card,
  clock,
  facts,
  get,
  h,
  notice,
  number,
  pointIn,
  post,
  quiet,
  row,
  show,
  svg,
  toast,
} from "./ui.js";

const CORNERS = {
  top_left: "↖ Top left",
  top_right: "Top right ↗",
  bottom_left: "↙ Bottom left",
  bottom_right: "Bottom right ↘",
};
const WAITING_POLL_MS = 500;

export class Bench {
  // `onDishes` is told the names of the dishes in view.
  constructor(onDishes) {
    Object.assign(this, {
      onDishes,
      element: h("div", { class: "split" }),
      sharpest: 0,
      draft: null,
    });
  }

  async load() {
    const state = await get("bench");
    if (state.waiting)
      setTimeout(() => this.element.isConnected && this.refresh(), WAITING_POLL_MS);
    if (JSON.stringify(state) === JSON.stringify(this.state)) return;
    this.state = state;
    this.sharpest = Math.max(this.sharpest, state.picture?.sharpness ?? 0);
    this.onDishes(state.picture?.dishes.map((dish) => dish.name) ?? []);
    this.draw();
  }

  // Not under someone's fingers.
  async refresh() {
    if (!this.draft && !this.element.querySelector("input:focus")) await this.load();
  }

  async choose(choices, done) {
    await post("bench", choices);
    this.draft = this.state = null;
    await this.load();
    toast(done);
  }

  edit(draft) {
    this.draft = draft;
    this.draw();
  }

  draw() {
    const { picture, problem } = this.state;
    const flawed =
      picture?.dishes.filter((dish) => dish.flaw).map((dish) => `${dish.name} ${dish.flaw}`) ?? [];
    show(
      this.element,
      card(
        h("h1", {}, "Camera"),
        problem && notice(problem),
        picture?.problem && notice(picture.problem),
        picture?.size_wh ? this.drawing(picture) : quiet("There is no picture yet."),
        this.draft ? this.editor(picture) : picture?.size_wh && this.underPicture(picture),
        flawed.length > 0 && notice(flawed.join(", ")),
      ),
      h("div", { class: "stack" }, this.focus(), this.naming()),
    );
  }

  placedAt({ x, y }) {
    return this.state.layout.placed.find((outline) => outline[0] === x && outline[1] === y);
  }

  drawing({ address, size_wh: [width, height], dishes }) {
    const tray = this.state.layout.shape === "tray";
    const rims = dishes.map((dish) => [
      this.rim(
        dish,
        this.placedAt(dish) ? "placed" : "",
        () => tray || this.draft || this.edit({ ...dish, replaces: this.placedAt(dish) }),
      ),
      svg(
        "text",
        { x: dish.x, y: dish.y - 0.62 * dish.radius_px, "font-size": 0.3 * dish.radius_px },
        dish.name,
      ),
    ]);
    this.draftLayer = svg("g", {}, this.draft && this.rim(this.draft, "draft"));
    const drawing = svg(
      "svg",
      { class: `preview${this.draft ? " editing" : ""}`, viewBox: `0 0 ${width} ${height}` },
      svg("image", { href: address, width, height }),
      rims,
      this.draftLayer,
    );
    // Dragged by its offset, so that the finger need not cover the rim that is being matched.
    let from;
    drawing.onpointerdown = (event) => (from = pointIn(drawing, event));
    drawing.onpointermove = (event) => {
      if (!this.draft || !event.buttons || !from) return;
      const to = pointIn(drawing, event);
      const within = (value, most) => Math.min(Math.max(value, 0), most - 1);
      this.moveDraft({
        x: within(this.draft.x + to.x - from.x, width),
        y: within(this.draft.y + to.y - from.y, height),
      });
      from = to;
    };
    return drawing;
  }

  rim({ x, y, radius_px: r, name }, kind, onclick) {
    const common = {
      class: `rim ${kind}`,
      "data-dish": kind !== "draft" && name,
      ...(onclick && { onclick }),
    };
    return this.state.layout.shape === "round"
      ? svg("circle", { ...common, cx: x, cy: y, r })
      : svg("rect", { ...common, x: x - r, y: y - r, width: 2 * r, height: 2 * r });
  }

  moveDraft(changes) {
    show(this.draftLayer, this.rim(Object.assign(this.draft, changes), "draft"));
  }

  underPicture({ dishes, size_wh: [width, height] }) {
    const count = `${dishes.length} ${dishes.length === 1 ? "dish" : "dishes"}`;
    const { layout, least_radius_px: least } = this.state;
    if (layout.shape === "tray") return quiet("A tray’s cells follow from its grid.");
    const fresh = {
      x: width / 2,
      y: height / 2,
      radius_px: dishes[0]?.radius_px ?? Math.max(height / 7, least),
    };
    return h(
      "div",
      { class: "row spread" },
      quiet(`${count}. Tap one to adjust it. Dashed outlines were placed by hand.`),
      row(
        layout.placed.length > 0 &&
          button("Find all automatically", () =>
            this.choose({ placed: [] }, "Outlines are found automatically"),
          ),
        button("Add a dish", () => this.edit(fresh)),
      ),
    );
  }

  editor({ size_wh: size }) {
    const { draft } = this;
    const others = this.state.layout.placed.filter((outline) => outline !== draft.replaces);
    const save = () =>
      this.choose(
        { placed: [...others, [draft.x, draft.y, draft.radius_px].map(Math.round)] },
        "The outline holds from the next capture",
      );
    const oninput = ({ target }) => this.moveDraft({ radius_px: Number(target.value) });
    return [
      h(
        "label",
        {},
        "Drag the white outline onto the rim, and set its size",
        h("input", {
          type: "range",
          min: this.state.least_radius_px,
          max: Math.min(...size, 4000) * 0.6,
          value: draft.radius_px,
          oninput,
        }),
      ),
      row(
        button("Keep outline", save, { class: "primary" }),
        button("Cancel", () => this.edit(null)),
        draft.replaces &&
          button("Find automatically", () =>
            this.choose({ placed: others }, "That outline is found automatically"),
          ),
      ),
    ];
  }

  focus() {
    const { picture, waiting } = this.state;
    const ask = async () => {
      await post("bench/preview");
      await this.load();
    };
    return card(
      h("h2", {}, "Focus"),
      facts({
        Sharpness: number(picture?.sharpness, 2),
        "Best so far": number(this.sharpest || null, 2),
        Taken: picture ? clock(picture.at_s * 1000) : undefined,
      }),
      quiet(
        "With seeds in view, turn the lens and preview again until the figure stops rising. About 2 is crisp.",
      ),
      row(
        button(waiting ? "Waiting for the camera…" : "Take a preview", ask, {
          class: "primary",
          disabled: waiting,
        }),
        picture &&
          h(
            "a",
            { class: "button", href: `${picture.address}&full`, target: "_blank" },
            "Full size",
          ),
      ),
      waiting && quiet("If a capture is due soon, it comes first and serves as the preview."),
    );
  }

  naming() {
    const { layout } = this.state;
    const size = h("input", {
      type: "number",
      min: 11,
      max: 500,
      step: "any",
      value: layout.size_mm,
    });
    // Not through `act`, which would swallow the tap that took the focus from this field.
    size.onchange = () =>
      this.choose({ size_mm: Number(size.value) }, `Dishes are ${size.value} mm across`).catch(
        (error) => toast(error.message, true),
      );
    return card(
      h("h2", {}, "Dishes"),
      quiet("Which corner of the picture is A1?"),
      h(
        "div",
        { class: "corners" },
        Object.entries(CORNERS).map(([corner, label]) =>
          button(label, () => this.choose({ a1_corner: corner }, "A1 is confirmed"), {
            "aria-pressed": `${corner === layout.a1_corner}`,
          }),
        ),
      ),
      h("label", {}, layout.shape === "round" ? "Diameter in mm" : "Width in mm", size),
    );
  }
}
