// Review: the least certain seed first, and one tap or key for each verdict.

import { dishPicture, marksLegend } from "./dish.js";
import { learningCard } from "./learning.js";
import { firstAndLast, preload, strip } from "./strip.js";
import {
  act,
  button,
  card,
  get,
  h,
  hours,
  notice,
  number,
  post,
  quiet,
  row,
  show,
  toast,
} from "./ui.js";

const placeOf = ({ dish, x, y }) => ({ dish, x, y });
const keyOf = (seed) => JSON.stringify(placeOf(seed));

class Review {
  constructor(root, context) {
    Object.assign(this, {
      root,
      context,
      api: context.api,
      only: context.params.dish,
      undoable: [],
      skipped: new Set(),
    });
  }

  // With no place, the least certain seed that is left.
  async open(place) {
    const [{ seeds }, results] = await Promise.all([get(`${this.api}/seeds`), get(this.api)]);
    const queue = seeds.filter((seed) => !this.only || seed.dish === this.only);
    const left = queue.filter((seed) => seed.state !== "done");
    if (left.every((seed) => this.skipped.has(keyOf(seed)))) this.skipped.clear();
    const coming = left.filter((seed) => !this.skipped.has(keyOf(seed)));
    place ??= coming[0] && placeOf(coming[0]);
    const seed = place && (await get(`${this.api}/seed`, place));
    this.place = seed && placeOf(seed);
    this.learning ??= learningCard(this.api, () => this.open(this.place));
    const listed = seed && seeds.find((other) => keyOf(other) === keyOf(seed));
    show(
      this.root,
      this.bar(results, queue, left),
      h(
        "div",
        { class: "split reviewing" },
        seed ? this.judging(seed, listed) : this.finished(queue),
        this.beside(results, seed),
      ),
      this.learning,
    );
    const next = coming.find((other) => other !== listed);
    if (next)
      get(`${this.api}/seed`, placeOf(next)).then(
        (after) => preload(after.strip, after.call?.onset_frame),
        () => {},
      );
  }

  async judge(seed, kind, frame, done) {
    const verdict = { ...placeOf(seed), kind, frame, seen_frame: seed.strip.frames.at(-1).frame };
    const { ids } = await post(`${this.api}/corrections`, verdict);
    this.undoable.push({ ids, place: placeOf(seed) });
    toast(`${seed.dish}, ${seed.call ? `seed ${seed.call.seed}` : "new seed"}: ${done}`);
    await this.open();
  }

  async undo({ ids, place }) {
    this.undoable = this.undoable.filter((step) => !step.ids.some((id) => ids.includes(id)));
    await post(`${this.api}/undo`, { ids });
    toast("Undone");
    await this.open(place);
  }

  bar(results, queue, left) {
    const choose = ({ target }) =>
      (location.hash = this.context.link("review", target.value && { dish: target.value }));
    const options = results.dishes.map(({ dish }) =>
      h("option", { value: dish, selected: dish === this.only }, dish),
    );
    return h(
      "div",
      { class: "row spread" },
      row(
        h(
          "select",
          { "aria-label": "Dish", onchange: choose },
          h("option", { value: "" }, "All dishes"),
          options,
        ),
        h(
          "span",
          { class: "quiet", id: "progress" },
          `${queue.length - left.length} of ${queue.length} reviewed`,
        ),
      ),
      button("Undo", () => this.undo(this.undoable.at(-1)), {
        key: "u",
        disabled: !this.undoable.length,
      }),
    );
  }

  judging(seed, listed) {
    const { call } = seed;
    const onset = call?.onset_frame ?? null;
    const reject = () => this.judge(seed, "not_a_seed", null, "not a seed");
    // To accept a lesson's "not a seed" is to say the same.
    const byLesson = call?.rejected && !call.corrections.length;
    const accept = byLesson ? reject : () => this.judge(seed, "accept", onset, "accepted");
    const skip = () => {
      this.skipped.add(keyOf(seed));
      return this.open();
    };
    const germinatedIn = (item, done) =>
      this.judge(seed, item.frame === onset ? "accept" : "onset", item.frame, done);
    const { photo, frames } = seed.strip;
    return card(
      h("div", { class: "heading" }, describe(seed), !photo && firstAndLast(seed.strip)),
      listed?.state === "recheck" &&
        notice("There are new pictures since this seed was called ungerminated."),
      photo
        ? h("img", { class: "close-up", src: frames[0].picture, alt: "the seed" })
        : strip(seed.strip, onset, (item) =>
            germinatedIn(item, `germinated at ${hours(item.hours)}`),
          ),
      h(
        "div",
        { class: "buttons" },
        call && button("Accept", accept, { key: "a", class: "primary" }),
        photo && button("Germinated", () => germinatedIn(frames[0], "germinated"), { key: "g" }),
        button(
          photo ? "Not germinated" : "Never",
          () => this.judge(seed, "never", null, "not germinated"),
          {
            key: "n",
            title: photo ? "It shows no radicle" : "Not germinated in any frame so far",
          },
        ),
        call &&
          button("Exclude", () => this.judge(seed, "exclude", null, "excluded"), {
            key: "x",
            disabled: Boolean(call.excluded),
          }),
        call && button("Not a seed", reject, { key: "d", disabled: call.rejected && !byLesson }),
        button(call ? "Skip" : "Cancel", skip, { key: "s" }),
      ),
      call?.corrections.length > 0 &&
        row(
          button("Forget what was said of this seed", () =>
            this.undo({ ids: call.corrections.map((c) => c.id), place: placeOf(seed) }),
          ),
        ),
    );
  }

  finished(queue) {
    return card(
      h("h1", {}, queue.length ? "Every seed here is reviewed" : "No seeds yet"),
      queue.length > 0 &&
        h(
          "p",
          {},
          "Tap a seed in the dish to see it again, or go on to the ",
          h("a", { href: this.context.link("downloads") }, "downloads"),
          ".",
        ),
    );
  }

  beside({ dishes }, seed) {
    const dish = dishes.find((other) => other.dish === (seed?.dish ?? this.only)) ?? dishes[0];
    if (!dish) return null;
    const onTap = (point) =>
      act(async () => {
        await this.open({ dish: dish.dish, ...point });
        scrollTo(0, 0);
      });
    return card(
      h(
        "div",
        { class: "row spread" },
        h("h2", {}, `Dish ${dish.dish}`),
        quiet(
          `${number(dish.germinated)} of ${number(dish.seeds)}`,
          dish.mean_germ_time != null && ` · mean ${hours(dish.mean_germ_time)}`,
        ),
      ),
      dishPicture(dish, { current: seed?.call?.seed, onTap }),
      marksLegend(),
      quiet("Tap a seed to open it. Tap one that has no mark to add it."),
    );
  }
}

function callText(call, photo) {
  if (call.rejected)
    return `Not a seed${call.corrections.length ? "" : ", says a lesson"}: it is in no count or table`;
  if (photo) return call.germinated_h == null ? "Not germinated" : "Germinated";
  if (call.germinated_h == null) return `Not germinated by ${hours(call.last_ungerminated_h)}`;
  if (call.last_ungerminated_h == null) return `Germinated before ${hours(call.germinated_h)}`;
  return `Germinated between ${hours(call.last_ungerminated_h)} and ${hours(call.germinated_h)}`;
}

function describe({ dish, call, strip: { frames, photo } }) {
  if (!call) {
    return h(
      "div",
      { class: "stack" },
      h("h1", {}, `${dish}: add a missed seed`),
      h(
        "p",
        {},
        `It is added when you ${photo ? "say whether it has germinated" : "give its onset, or say never"}.`,
      ),
    );
  }
  const modelHours = frames.find((item) => item.frame === call.model_onset_frame)?.hours;
  const modelOnset = photo ? "germinated" : hours(modelHours);
  const model =
    call.confidence != null &&
    !call.rejected &&
    `Model: ${modelHours == null ? "not germinated" : modelOnset}, confidence ${number(call.confidence, 2)}.`;
  const notes = [
    ...Object.values(call.notes),
    call.excluded && `left out: ${call.excluded}`,
  ].filter(Boolean);
  return h(
    "div",
    { class: "stack" },
    h("h1", {}, `${dish}, seed ${call.seed}`),
    h("p", { id: "call" }, callText(call, photo)),
    quiet(
      model,
      notes.map((note) => ` ${note[0].toUpperCase()}${note.slice(1)}.`),
    ),
  );
}

export async function reviewView(root, context) {
  await new Review(root, context).open();
}
