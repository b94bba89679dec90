// Learning from review: one button, what came of it, and the lessons in use.

import { act, button, card, get, h, post, quiet, row, show, toast } from "./ui.js";

const POLL_MS = 500;

// A card that keeps itself current. `onChange` is called when the calls may have changed.
export function learningCard(api, onChange) {
  const element = card();
  element.id = "learning";

  async function refresh(wasWorking = false) {
    const state = await get(`${api}/lessons`);
    draw(state);
    if (state.doing) setTimeout(poll, POLL_MS);
    else if (wasWorking) await act(onChange);
  }

  function poll() {
    if (element.isConnected) refresh(true).catch((error) => toast(error.message, true));
  }

  async function start() {
    await post(`${api}/lessons`);
    setTimeout(poll);
  }

  async function undo(lesson) {
    await post(`${api}/lessons/undo`, { lesson: lesson.id });
    await refresh();
    await onChange();
  }

  function draw({ doing, said, lessons, min_verdicts }) {
    const invitation = `After ${min_verdicts} verdicts or more, they can improve the other calls for that species.`;
    show(
      element,
      row(
        button("Learn from my verdicts", start, { disabled: Boolean(doing) }),
        h("span", { class: "quiet", role: "status" }, doing || invitation),
      ),
      said.map((text) => h("p", {}, text)),
      lessons.map((lesson) => [
        quiet(lesson.text),
        row(button("Take this lesson back", () => undo(lesson), { disabled: Boolean(doing) })),
      ]),
    );
  }

  refresh().catch((error) => toast(error.message, true));
  return element;
}
