// Downloads: every export of the experiment.

import { get, h, quiet, show, toast } from "./ui.js";

function entry({ file, address, description, available }) {
  const about = [h("b", {}, file), quiet(description, !available && "; needs lots or treatments")];
  const link = {
    href: address,
    target: file.endsWith(".html") && "_blank",
    onclick: () => toast(`Making ${file}…`),
  };
  return available ? h("a", { class: "card", ...link }, about) : h("div", { class: "card" }, about);
}

export async function downloadsView(root, { api, experiment, rig }) {
  const { files } = await get(`${api}/downloads`);
  const address = `${location.origin}${location.pathname}experiments/latest/dishes.csv`;
  show(
    root,
    h("h1", {}, experiment.name || experiment.id),
    quiet(
      "Each file is made when you ask, with every correction so far. That takes some seconds, and minutes for a video.",
    ),
    h("div", { class: "files" }, files.map(entry)),
    quiet("For scripts: ", h("code", {}, `curl -fO ${rig.controls ? "-u rig " : ""}${address}`)),
  );
}
