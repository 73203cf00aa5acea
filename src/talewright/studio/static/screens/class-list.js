// The class list, from which a set of books is made.

import { get, post, upload } from "../api.js";
import { PICTURES, button, field, filePicker, fill, h, onFileDrop } from "../dom.js";
import { busy, errorLine, showNote } from "../messages.js";
import { place } from "../places.js";

const EXAMPLE =
  "Amir, he, brown skin, short hair, glasses\nZoë, she, red hair, freckles\nSam, they, wheelchair";
const TABLE = /\.(csv|tsv|xlsx)$/i;
/** The last list, so that a row can be mended and the set made again. */
const last = { text: "", drawings: /** @type {Map<string, string>} */ (new Map()) };

/** @param {string} key @returns {Promise<import("../places.js").Screen>} */
export async function classListScreen(key) {
  /** @type {[Book, string]} */
  const [book, hero] = await Promise.all([get("book", { book: key }), get("hero", { book: key })]);
  const { drawings } = last;
  const part = h(
    "select",
    {},
    ...book.cast.map(({ id, name }) => h("option", { value: id, selected: id === hero }, name)),
  );
  const list = h("textarea", { rows: 10, required: true, placeholder: EXAMPLE, spellcheck: "false" });
  const keepPhotos = h("input", { type: "checkbox" });
  const added = h("p", { class: "quiet", role: "status" });
  const errors = errorLine();
  const go = h("button", { class: "main" }, "Make the books");
  list.value = last.text;
  showDrawings();

  function showDrawings() {
    const forget = () => {
      drawings.clear();
      showDrawings();
    };
    if (!drawings.size) return fill(added);
    const names = `Drawings: ${[...drawings.keys()].join(", ")} `;
    fill(added, names, button("Remove them", forget, { class: "plain" }));
  }

  /** @param {File[]} files */
  const take = (files) =>
    busy(
      go,
      async () => {
        for (const file of files) {
          if (TABLE.test(file.name)) {
            /** @type {{text: string, notes: string[]}} */
            const read = await upload("class-list", file);
            list.value = read.text;
            read.notes.forEach((note) => showNote(note));
          } else {
            fill(added, `Cutting out ${file.name}…`);
            const art = upload("drawing", file).finally(showDrawings);
            drawings.set(file.name, await art);
          }
          showDrawings();
        }
      },
      errors,
    );

  async function make() {
    const form = {
      text: list.value,
      character: part.value,
      keep_photos: keepPhotos.checked,
      drawings: Object.fromEntries(drawings),
    };
    /** @type {{key: string, notes: string[]}} */
    const made = await post("set", { book: key }, form);
    made.notes.forEach((note) => showNote(note));
    location.hash = place({ set: made.key });
  }

  /** @param {Event} event */
  const onsubmit = (event) => {
    event.preventDefault();
    busy(go, make, errors);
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
    book.hasPhotos &&
      h("label", { class: "tick" }, keepPhotos, "Put the photos in every copy. Otherwise those pages are drawn."),
    errors,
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
  const leave = () => {
    last.text = list.value;
  };
  return { title, element, leave };
}
