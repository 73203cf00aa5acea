// The words under the picture, saved as they are typed. On the cover, the title.

import { button, fill, h } from "../dom.js";
import { showError } from "../messages.js";
import { newGesture } from "./state.js";

const PAUSE_MILLISECONDS = 400;

/** @param {import("./state.js").EditorState} editor @param {() => void} askForDetails */
export function wordsView(editor, askForDetails) {
  const box = h("textarea", {
    class: "words",
    dir: "auto",
    rows: 3,
    placeholder: "Write this page’s words here.",
  });
  const cover = h("div", { class: "title" });
  /**
   * The page whose words are in the box.
   * @type {string | null}
   */
  let owner = null;
  let gesture = newGesture();
  let timer = 0;

  function flush() {
    const page = owner;
    if (!timer || page === null) return;
    clearTimeout(timer);
    timer = 0;
    const text = box.value;
    const forget = () => {
      if (editor.unsaved.get(page) === text) editor.unsaved.delete(page);
      editor.emit("saving");
      show();
    };
    editor.attempt({ do: "words", page, text }, gesture).then(forget, showError);
    // Undo goes back a sentence at a time.
    if (/[.!?]["”’]?\s*$/.test(text.slice(0, box.selectionStart))) gesture = newGesture();
  }

  function fit() {
    box.style.height = "auto";
    if (box.scrollHeight) box.style.height = `${box.scrollHeight}px`;
  }

  function show() {
    const { page, book } = editor;
    box.hidden = !page;
    cover.hidden = !!page;
    if (owner !== editor.pageId) {
      flush();
      owner = editor.pageId;
      gesture = newGesture();
    }
    if (!page) {
      const by = book.author && h("p", { dir: "auto" }, book.author);
      return fill(
        cover,
        h("h2", { dir: "auto" }, book.title),
        by,
        button("Title, author and age", askForDetails),
      );
    }
    const text = editor.unsaved.get(page.id) ?? page.text;
    // What is saved is trimmed, and must not take a space from under the typist's fingers.
    if (box.value.trim() !== text.trim()) box.value = text;
    box.lang = book.language;
    box.setAttribute("aria-label", `The words of page ${editor.index + 1}`);
    fit();
  }

  box.addEventListener("input", () => {
    if (owner !== null) editor.unsaved.set(owner, box.value);
    clearTimeout(timer);
    timer = setTimeout(flush, PAUSE_MILLISECONDS);
    editor.emit("saving");
    fit();
  });
  box.addEventListener("blur", () => {
    flush();
    gesture = newGesture();
  });
  editor.on("flush", flush);
  editor.on("book", show);
  const element = h("div", {}, box, cover);
  let width = 0;
  new ResizeObserver(([{ contentRect }]) => {
    if (width !== contentRect.width) requestAnimationFrame(fit);
    width = contentRect.width;
  }).observe(element);

  /**
   * Select some words, as whole words if they stand so.
   * @param {string} words
   */
  function point(words) {
    const whole = new RegExp(`(?<!\\p{L})${words.replace(/[^\p{L}\p{N}]/gu, "[^]")}(?!\\p{L})`, "u").exec(
      box.value,
    );
    box.focus();
    if (whole) box.setSelectionRange(whole.index, whole.index + whole[0].length);
  }
  return { element, point };
}
