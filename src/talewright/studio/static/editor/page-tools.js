// What can be done to the page as a whole.

import { get, post, remove } from "../api.js";
import { button, field, fill, h, setUsable } from "../dom.js";
import { busy, dialog, faultLine, say } from "../messages.js";
import { POLL_MILLISECONDS, progressView } from "../tasks.js";

/** @typedef {import("./desk.js").Desk} Desk */

/** @param {Desk} desk */
export function pageTools(desk) {
  /** @param {number} step */
  const move = (step) => desk.index + step >= 0 && desk.editScene({ do: "move-page", to: desk.index + step });
  /** @param {boolean} afresh */
  const redraw = (afresh) => desk.editScene({ do: "redraw", seed: Math.floor(Math.random() * 1e6), afresh });
  const earlier = button("Move earlier", () => move(-1));
  const later = button("Move later", () => move(1));
  const element = h(
    "div",
    { class: "row tools", role: "group", "aria-label": "This page" },
    button("Write it again", () => askForOtherWords(desk)),
    button("Another picture", () => redraw(false), { title: "Keeps what you placed" }),
    button("Reset picture", () => redraw(true), { title: "Forgets what you placed, chose and deleted" }),
    earlier,
    later,
    button("Remove page", () => desk.editScene({ do: "remove-page" })),
  );
  desk.on("book", () => {
    element.hidden = !desk.page;
    setUsable(earlier, desk.index > 0);
    setUsable(later, desk.index < desk.book.pages.length - 1);
  });
  return element;
}

/** @param {Desk} desk */
function askForOtherWords(desk) {
  const page = desk.pageId;
  const note = h("input", { placeholder: "less scary" });
  const results = h("div", { class: "candidates", role: "status" });
  const faults = faultLine();
  const go = h("button", { class: "main" }, "Write");

  async function write() {
    await desk.saved();
    const progress = progressView();
    fill(results, progress.element);
    /** @type {Task} */
    let task = await post("rewrite", { book: desk.book.key }, { page, note: note.value }).catch((error) => {
      fill(results);
      throw error;
    });
    while (task.state === "running" && box.open) {
      progress.show(task);
      await new Promise((resolve) => setTimeout(resolve, POLL_MILLISECONDS));
      task = /** @type {Task[]} */ (await get("tasks")).find(({ id }) => id === task.id) ?? {
        ...task,
        state: "failed",
      };
    }
    await remove(`tasks/${task.id}`);
    fill(results);
    if (task.state === "failed") throw new Error(task.notes.join(" ") || "The writing was cancelled.");
    if (task.state === "running") return;
    task.notes.forEach((each) => say(each));
    fill(
      results,
      h("p", {}, "Pick one, or write more."),
      .../** @type {string[]} */ (task.result).map(candidate),
    );
  }

  /** @param {string} text */
  function candidate(text) {
    const pick = () => {
      box.close();
      if (page !== null) desk.unsaved.delete(page);
      desk.edit({ do: "words", page, text });
    };
    return button(text, pick, { class: "words", dir: "auto" });
  }

  /** @param {Event} event */
  const onsubmit = (event) => {
    event.preventDefault();
    busy(go, write, faults);
  };
  const box = dialog(
    `Write page ${desk.index + 1} again`,
    h("blockquote", { dir: "auto" }, desk.page?.text),
    h(
      "form",
      { onsubmit },
      field("What should change?", note, "Leave it empty for the same thing in other words."),
      results,
      faults,
      h(
        "div",
        { class: "actions" },
        button("Cancel", () => box.close()),
        go,
      ),
    ),
  );
}
