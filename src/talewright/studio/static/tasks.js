// Showing work that is under way.

import { h } from "./dom.js";

export const POLL_MILLISECONDS = 400;

export function progressView() {
  const step = h("p", { class: "step" });
  const bar = h("progress", { max: 1, "aria-label": "Progress" });
  return {
    element: h("div", {}, bar, step),
    /** @param {Task} task */
    show(task) {
      step.textContent = `${task.step}…`;
      if (task.share) bar.value = task.share;
      else bar.removeAttribute("value");
    },
  };
}
