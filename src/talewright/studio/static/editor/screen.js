// The editor: pages at the side, the book in the centre, and the tools beside it.

import { get } from "../api.js";
import { button, field, h, setUsable } from "../dom.js";
import { formDialog } from "../messages.js";
import { place, wayBack } from "../places.js";
import { printButtons } from "../printing.js";
import { Desk } from "./desk.js";
import { Findings } from "./findings.js";
import { pageTools } from "./page-tools.js";
import { panel } from "./panel.js";
import { stageView } from "./stage.js";
import { strip } from "./strip.js";
import { wordsView } from "./words.js";

const COVER = "";

/** @param {string} key @param {string | null} wanted @returns {Promise<import("../places.js").Screen>} */
export async function editorScreen(key, wanted) {
  /** @type {Book} */
  const book = await get("book", { book: key });
  const first = book.pages.find((page) => page.id === wanted) ?? book.pages[0];
  const desk = new Desk(book, wanted === COVER ? null : first.id);
  const leaving = new AbortController();
  const findings = new Findings(desk, leaving.signal);
  const words = wordsView(desk, () => askForDetails(desk));
  const leaf = h("div", { class: "leaf" }, stageView(desk), words.element);
  const centre = h("main", {}, leaf, findings.view(words.point), pageTools(desk));
  const element = h("div", { class: "editor" }, bar(desk), strip(desk, findings), centre, panel(desk));

  desk.on("book", () => {
    const isHere = new URLSearchParams(location.hash.slice(1)).get("book") === key;
    if (isHere) history.replaceState(null, "", place({ book: key, page: desk.pageId ?? COVER }));
  });
  listen(desk, leaving.signal);
  await desk.show();
  const leave = () => {
    leaving.abort();
    return desk.saved();
  };
  return { title: book.title, element, leave };
}

/** @param {Desk} desk */
function bar(desk) {
  const { key } = desk.book;
  const back = wayBack(key);
  const title = h("h1", { dir: "auto" });
  const status = h("span", { class: "saved", role: "status" });
  const undo = button("Undo", () => desk.step("undo"));
  const redo = button("Redo", () => desk.step("redo"));
  desk.on("book", () => {
    title.textContent = desk.book.title || "Untitled";
    setUsable(undo, desk.book.canUndo);
    setUsable(redo, desk.book.canRedo);
  });
  desk.on("saving", () => {
    const text = desk.pending ? "Saving…" : desk.unsaved.size ? "Not saved" : "Saved";
    if (status.textContent !== text) status.textContent = text;
  });
  desk.tell("saving");
  const recast = h("a", { href: place({ recast: key }), class: "button" }, "Make a class set");
  return h(
    "header",
    { class: "bar" },
    h("a", { href: back.href, class: "back" }, back.label),
    title,
    h("div", { class: "row" }, status, undo, redo, recast),
    printButtons(key, () => desk.saved()),
  );
}

/** @param {Desk} desk @param {AbortSignal} signal */
function listen(desk, signal) {
  /** @param {KeyboardEvent} event */
  const onKey = (event) => {
    const key = event.key.toLowerCase();
    const hasOwnUndo = event.target instanceof Element && event.target.closest("dialog, input");
    if (!(event.ctrlKey || event.metaKey) || event.altKey || hasOwnUndo || !["z", "y"].includes(key)) return;
    event.preventDefault();
    desk.step(key === "y" || event.shiftKey ? "redo" : "undo");
  };
  /** @param {Event} event */
  const onClose = (event) => {
    desk.tell("flush");
    if (desk.pending || desk.unsaved.size) event.preventDefault();
  };
  addEventListener("keydown", onKey, { signal });
  addEventListener("beforeunload", onClose, { signal });
}

/** @param {Desk} desk */
function askForDetails(desk) {
  const { book } = desk;
  const title = h("input", { value: book.title, dir: "auto" });
  const author = h("input", { value: book.author, dir: "auto" });
  const dedication = h("textarea", { rows: 2, dir: "auto" }, book.dedication);
  const age = h("input", { type: "number", min: 1, max: 18, value: book.age });
  const fields = [
    field("Title", title),
    field("Author", author),
    field("Dedication", dedication),
    field("The child’s age", age, "It sets the size of the type, and which words count as hard."),
  ];
  formDialog("About this book", fields, "Save", () => {
    const texts = { title: title.value, author: author.value, dedication: dedication.value };
    return desk.attempt({ do: "details", ...texts, age: age.value ? age.valueAsNumber : null });
  });
}
