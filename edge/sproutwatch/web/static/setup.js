// Set-up: the camera, starting, describing and stopping an experiment, and the disk.

import { Bench } from "./bench.js";
import { Details } from "./details.js";
import {
  button,
  bytes,
  card,
  facts,
  get,
  h,
  notice,
  number,
  post,
  quiet,
  row,
  show,
  toast,
} from "./ui.js";

export async function setupView(root, context) {
  const { rig, experiment, params } = context;
  const describing = experiment && (experiment.running || !rig.controls || params.e);
  const part = await (describing ? describe : start)(context);
  if (!rig.controls) return void show(root, part.element);
  const [bench, disk] = [new Bench(part.onDishes), card()];
  await Promise.all([bench.load(), drawDisk(disk, rig)]);
  show(root, bench.element, part.element, disk);
  return () => bench.refresh();
}

function start({ rig, experiment: last, link }) {
  const form = new Details({ columns: rig.columns });
  const begin = async () => {
    await post("experiments", form.read());
    location.hash = "live";
  };
  const repeat = async () => {
    for (const { id } of rig.experiments) {
      const details = await get(`experiments/${id}/details`);
      if (Object.keys(details.dishes).length) return form.repeat(details);
    }
    throw new Error("no earlier experiment has lots or treatments");
  };
  const element = card(
    h(
      "div",
      { class: "row spread" },
      h("h1", {}, "New experiment"),
      last && button("Repeat the last set-up", repeat),
    ),
    form.element,
    row(
      button("Start", begin, { class: "primary" }),
      quiet("The first picture is taken at once. All of this can be filled in later too."),
    ),
    last &&
      quiet(
        h("a", { href: link("setup", { e: last.id }) }, `Describe ${last.name || last.id} instead`),
      ),
  );
  return { element, onDishes: (names) => form.showDishes(names) };
}

async function describe({ rig, experiment, api, reload }) {
  const [details, results] = await Promise.all([get(`${api}/details`), get(api)]);
  const form = new Details({
    columns: rig.columns,
    dated: details.dated,
    plannable: experiment.running,
  });
  const found = results.dishes.map((dish) => dish.dish);
  form.showDishes(found);
  form.fill(details);
  let saved = form.read();
  const save = async () => {
    await post(`${api}/details`, form.changesSince(saved));
    saved = form.read();
    toast("Saved");
  };
  const stop = async () => {
    if (!confirm("Stop this experiment? It cannot be resumed.")) return;
    await post(`${api}/stop`);
    await reload();
  };
  const own = Object.keys(details.dishes).filter((name) => details.dishes[name].sown_at_s);
  const element = card(
    row(
      h("h1", {}, `${experiment.running ? "Running" : "Ended"} experiment`),
      h("span", { class: "chip" }, experiment.id),
    ),
    experiment.running &&
      experiment.automatic &&
      quiet("The rig started this by itself when it saw the seeds."),
    form.element,
    own.length > 0 && notice(`${own.join(", ")} keep a time of water contact of their own.`),
    h(
      "div",
      { class: "row spread" },
      button("Save", save, { class: "primary" }),
      rig.controls &&
        experiment.running &&
        button("Stop the experiment", stop, { class: "danger" }),
      rig.controls && !rig.experiments[0].running && h("a", { href: "#setup" }, "New experiment"),
    ),
  );
  return {
    element,
    onDishes: (names) => experiment.running && !found.length && form.showDishes(names),
  };
}

async function drawDisk(root, rig) {
  const disk = await get("disk");
  const lines = disk.deletable.map(({ experiment, pictures, size_bytes: size }) => {
    const name = experiment
      ? rig.experiments.find((e) => e.id === experiment)?.name || experiment
      : "Between experiments";
    const remove = async () => {
      if (
        !confirm(
          `Delete ${pictures} pictures of “${name}” for good? Results stay, but its seeds can no longer be reviewed or analysed again.`,
        )
      )
        return;
      toast(`Deleted ${(await post("disk/prune", { experiment })).pictures} pictures`);
      await drawDisk(root, rig);
    };
    return h(
      "div",
      { class: "row spread" },
      h("span", {}, name, quiet(`${pictures} pictures, ${bytes(size)}`)),
      button("Delete pictures", remove, { class: "danger" }),
    );
  });
  show(
    root,
    h("h1", {}, "Disk"),
    facts({ Free: bytes(disk.free_bytes), "Enough for": number(disk.days_left, 0, " days") }),
    lines.length ? lines : quiet("There are no old pictures to delete."),
  );
}
