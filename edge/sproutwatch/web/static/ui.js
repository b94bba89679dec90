// Elements, requests and formats. Text only ever becomes text nodes, so none can be markup.

function fill(element, properties, children) {
  for (const [key, value] of Object.entries(properties ?? {})) {
    if (key.startsWith("on")) element.addEventListener(key.slice(2), value);
    else if (key === "style")
      for (const pair of Object.entries(value)) element.style.setProperty(...pair);
    else if (value !== false && value != null)
      element.setAttribute(key, value === true ? "" : value);
  }
  return show(element, children);
}

export const h = (tag, properties, ...children) =>
  fill(document.createElement(tag), properties, children);

export const svg = (tag, properties, ...children) =>
  fill(document.createElementNS("http://www.w3.org/2000/svg", tag), properties, children);

export function show(element, ...children) {
  element.replaceChildren(...children.flat(Infinity).filter((child) => child || child === 0));
  return element;
}

async function ask(address, options) {
  // From `location`, because fetch refuses an address that has a password in it.
  const response = await fetch(new URL(address, location.origin + location.pathname), options);
  const body = await response.json().catch(() => ({ error: response.statusText }));
  if (!response.ok) throw new Error(body.error);
  return body;
}

export const get = (path, query) =>
  ask(`api/${path}${query ? `?${new URLSearchParams(query)}` : ""}`);

export const post = (path, body = {}) =>
  ask(`api/${path}`, {
    method: "POST",
    headers: { "Content-Type": "application/json" },
    body: JSON.stringify(body),
  });

let toastTimer;

export function toast(text, failed = false) {
  const element = show(document.getElementById("toast"), text[0].toUpperCase() + text.slice(1));
  element.className = failed ? "failed" : "";
  element.hidden = false;
  clearTimeout(toastTimer);
  toastTimer = setTimeout(() => (element.hidden = true), failed ? 8000 : 2500);
}

let busy = false;

// One at a time: a double tap must not pass a verdict on the next seed, unseen.
export async function act(work) {
  if (busy) return;
  busy = true;
  document.body.ariaBusy = "true";
  try {
    await work();
  } catch (error) {
    toast(error.message, true);
  } finally {
    busy = false;
    document.body.ariaBusy = "false";
  }
}

export function button(label, work, { key, ...properties } = {}) {
  const shown = { ArrowLeft: "←", ArrowRight: "→" }[key] ?? key?.toUpperCase();
  const all = { type: "button", onclick: () => act(work), "aria-keyshortcuts": key, ...properties };
  return h("button", all, label, key && h("kbd", { "aria-hidden": "true" }, shown));
}

export function pointIn(drawing, event) {
  return new DOMPoint(event.clientX, event.clientY).matrixTransform(
    drawing.getScreenCTM().inverse(),
  );
}

export const card = (...children) => h("section", { class: "card stack" }, children);
export const quiet = (...children) => h("p", { class: "quiet" }, children);
export const notice = (...children) => h("p", { class: "notice" }, children);
export const row = (...children) => h("div", { class: "row" }, children);

export const facts = (pairs) =>
  h(
    "dl",
    { class: "facts" },
    Object.entries(pairs).map(
      ([name, value]) => value !== undefined && h("div", {}, h("dt", {}, name), h("dd", {}, value)),
    ),
  );

// An undefined value is a dash, never a zero. Exact halves go to the even digit, as in the reports.
export function number(value, digits = 0, unit = "") {
  if (value == null) return "–";
  const halfEven = { maximumFractionDigits: digits, roundingMode: "halfEven", useGrouping: false };
  const text = (
    Number.isInteger(8 * value) ? Number(value.toLocaleString("en", halfEven)) : value
  ).toFixed(digits);
  return text.replace(/^-(?=[0.]+$)/, "") + unit;
}

export const hours = (value) => number(value, 1, "\u00a0h");
export const radicle = (criterionMm) =>
  criterionMm ? `radicle of ${criterionMm} mm` : "visible radicle";
export const bytes = (size) =>
  size >= 1e9 ? number(size / 1e9, 1, " GB") : number(size / 1e6, 0, " MB");

export function clock(instant) {
  const date = new Date(instant);
  const day =
    date.toDateString() === new Date().toDateString() ? {} : { day: "numeric", month: "short" };
  return date.toLocaleString([], { ...day, hour: "2-digit", minute: "2-digit" });
}
