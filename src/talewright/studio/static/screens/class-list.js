// The class list, from which a set of books is made.

import { get, post, upload } from "../api.js";
import { PICTURES, button, field, filePicker, fill, h, onFileDrop } from "../dom.js";
import { busy, faultLine, say } from "../messages.js";
import { place } from "../places.js";

const EXAMPLE =
  "Amir, he, brown skin, short hair, glasses\nZoë, she, red hair, freckles\nSam, they, wheelchair";
const TABLE = /\.(csv|tsv|xlsx)$/i;

/** @param {string} key @returns {Promise<import("../places.js").Screen>} */
export async function classListScreen(key) {
  /** @type {[Book, string]} */
  const [book, hero] = await Promise.all([get("book", { book: key }), get("hero", { book: key })]);
  /** @type {Map<string, string>} */
  const drawings = new Map();
  const part = h(
    "select",
    {},
    ...book.cast.map(({ id, name }) => h("option", { value: id, selected: id === hero }, name)),
  );
  const list = h("textarea", { rows: 10, required: true, placeholder: EXAMPLE, spellcheck: "false" });
  const added = h("p", { class: "quiet", role: "status" });
  const faults = faultLine();
  const go = h("button", { class: "main" }, "Make the books");

  /** @param {File[]} files */
  const take = (files) =>
    busy(
      go,
      async () => {
        for (const file of files) {
          if (TABLE.test(file.name)) list.value = await upload("class-list", file);
          else {
            fill(added, `Cutting out ${file.name}…`);
            const art = upload("drawing", file).finally(() => fill(added));
            drawings.set(file.name, await art);
          }
          fill(added, drawings.size > 0 && `Drawings: ${[...drawings.keys()].join(", ")}`);
        }
      },
      faults,
    );

  async function make() {
    const form = { text: list.value, character: part.value, drawings: Object.fromEntries(drawings) };
    /** @type {{key: string, notes: string[]}} */
    const made = await post("set", { book: key }, form);
    made.notes.forEach((note) => say(note));
    location.hash = place({ set: made.key });
  }

  /** @param {Event} event */
  const onsubmit = (event) => {
    event.preventDefault();
    busy(go, make, faults);
  };
  const form = h(
    "form",
    { onsubmit },
    field("Whose part do the children take?", part),
    field(
      "Class list",
      list,
      "A child a line: name, pronouns, look, drawing. Cells from a spreadsheet can be pasted.",
    ),
    h(
      "div",
      { class: "row" },
      filePicker("Open a list", ".csv,.tsv,.xlsx", take),
      filePicker("Add drawings", PICTURES, take, true),
    ),
    h(
      "p",
      { class: "quiet" },
      "A drawing goes to the child whose line names it, or whom its file is named after.",
    ),
    added,
    faults,
    h(
      "div",
      { class: "actions" },
      button("Cancel", () => (location.hash = place({ book: key }))),
      go,
    ),
  );
  const title = "A book for every child";
  const element = h(
    "main",
    { class: "sheet" },
    h(
      "div",
      { class: "lead" },
      h("img", { src: book.cover, alt: "" }),
      h("div", {}, h("h1", {}, title), h("p", { dir: "auto" }, book.title)),
    ),
    form,
  );
  onFileDrop(element, take);
  return { title, element };
}
