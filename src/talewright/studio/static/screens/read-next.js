// What to read next from the shelf, given the books that are marked as liked.

import { post } from "../api.js";
import { button, fill, h } from "../dom.js";
import { showError } from "../messages.js";
import { place } from "../places.js";

const STORE = "liked";

export function readNext() {
  // The marks are one child's, so they last as long as the tab and are not saved in the books.
  /** @type {Set<string>} */
  const liked = new Set(JSON.parse(sessionStorage.getItem(STORE) ?? "[]"));
  const answer = h("div", { "aria-live": "polite" });
  const element = h("section", { class: "next", "aria-label": "Read next" }, h("h2", {}, "Read next"), answer);
  /** @type {ShelfCard[]} */
  let shelved = [];
  let asked = 0;

  async function suggest() {
    const turn = ++asked;
    const keys = shelved.filter((book) => liked.has(book.key) && !book.fault).map((book) => book.key);
    if (!keys.length) return tell("Press Liked on a book or two, and see what goes with them.");
    if (!answer.querySelector("li")) tell("Reading the shelf…");
    /** @type {NextRead[]} */
    const found = await post("read-next", {}, { liked: keys });
    if (turn !== asked) return;
    if (found.length) fill(answer, h("ol", {}, ...found.map(entry)));
    else tell("No other book here shares a character, a place or a theme with those.");
  }

  /** @param {string} text */
  const tell = (text) => fill(answer, h("p", { class: "quiet" }, text));

  /** @param {NextRead} book */
  function entry({ key, title, reasons }) {
    const cover = shelved.find((book) => book.key === key)?.cover;
    const why = reasons
      .slice(0, 2)
      .map(({ text, weight }) => h("p", {}, `${text} `, h("small", {}, `${Math.round(100 * weight)}%`)));
    return h(
      "li",
      {},
      cover && h("img", { src: cover, alt: "" }),
      h("div", {}, h("a", { href: place({ book: key }), dir: "auto" }, title || "Untitled"), ...why),
    );
  }

  return {
    element,
    /** @param {ShelfCard[]} books */
    show(books) {
      shelved = books;
      element.hidden = books.length < 2;
      suggest().catch(showError);
    },
    /** @param {ShelfCard} book */
    heart({ key, title }) {
      const toggle = () => {
        if (!liked.delete(key)) liked.add(key);
        sessionStorage.setItem(STORE, JSON.stringify([...liked]));
        heart.setAttribute("aria-pressed", String(liked.has(key)));
        suggest().catch(showError);
      };
      const heart = button("Liked", toggle, {
        class: "plain",
        "data-key": `Liked ${key}`,
        "aria-label": `Liked ${title}`,
        "aria-pressed": String(liked.has(key)),
      });
      return heart;
    },
  };
}
