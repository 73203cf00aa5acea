// What can be done to the page as a whole.

import { button, h, setUsable } from "../dom.js";
import { askAQuestion, askForNextSteps, askForOtherWords, askForWordsFromPicture } from "./offers.js";

/** @typedef {import("./desk.js").Desk} Desk */

/** @param {Desk} desk */
export function pageTools(desk) {
  /** @param {number} step */
  const move = (step) => desk.index + step >= 0 && desk.editScene({ do: "move-page", to: desk.index + step });
  const drawer = h(
    "select",
    { "aria-label": "Drawn by" },
    h("option", { value: "rules" }, "by the rules"),
    h("option", { value: "aesop" }, "by the learned model"),
  );
  /** @param {boolean} afresh */
  const redraw = (afresh) =>
    desk.editScene({ do: "redraw", seed: Math.floor(Math.random() * 1e6), afresh, method: drawer.value });
  const earlier = button("Move earlier", () => move(-1));
  const later = button("Move later", () => move(1));
  const element = h(
    "div",
    { class: "row tools", role: "group", "aria-label": "This page" },
    button("Write it again", () => askForOtherWords(desk)),
    button("Write this page from its picture", () => askForWordsFromPicture(desk)),
    button("What next?", () => askForNextSteps(desk)),
    button("Ask a question", () => askAQuestion(desk)),
    h(
      "span",
      { class: "row" },
      button("Another picture", () => redraw(false), { title: "Keeps what you placed" }),
      drawer,
    ),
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
