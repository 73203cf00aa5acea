// The form that starts a book from photos.

import { choices, post, upload } from "../api.js";
import { PHOTOS, button, field, filePicker, fill, h, onFileDrop, setUsable } from "../dom.js";
import { errorLine, formDialog, messageOf } from "../messages.js";
import { lines } from "./starting.js";

/** @param {File} file */
export function isPhoto(file) {
  return file.type.startsWith("image/") || PHOTOS.split(",").some((end) => file.name.toLowerCase().endsWith(end));
}

/** The photos in the order of their pages. One that cannot be read is named, and the others stay. */
function albumView() {
  /** @type {{key: number, name: string, art: string}[]} */
  const photos = [];
  const list = h("ol", { class: "photos", "aria-label": "Photos" });
  const status = h("p", { class: "quiet", role: "status" });
  const errors = errorLine();
  let reading = Promise.resolve();
  let keys = 0;

  /** @param {File[]} files */
  function add(files) {
    const inOrder = [...files].sort((a, b) => a.name.localeCompare(b.name, undefined, { numeric: true }));
    reading = reading.then(async () => {
      if (photos.length + files.length > choices.mostPages) {
        return errors.append(`A book’s limit is ${choices.mostPages} pages. Choose fewer photos. `);
      }
      for (const file of inOrder) {
        status.textContent = `Reading ${file.name}…`;
        await upload("photo", file).then(
          (art) => photos.push({ key: keys++, name: file.name, art }),
          (error) => errors.append(`${messageOf(error)} `),
        );
        show();
      }
    });
  }

  /** @param {number} from @param {number | null} to */
  function move(from, to) {
    if (to === -1 || to === photos.length) return;
    const taken = photos.splice(from, 1);
    if (to !== null) photos.splice(to, 0, ...taken);
    show();
  }

  function show() {
    const items = photos.map(({ key, name, art }, at) => {
      /** @param {string} sign @param {string} label @param {number | null} to */
      const control = (sign, label, to) => {
        const made = button(sign, () => move(at, to), { "aria-label": label, "data-key": `${sign}${key}` });
        setUsable(made, to !== -1 && to !== photos.length);
        return made;
      };
      return h(
        "li",
        {},
        h("img", { src: `/api/photo?${new URLSearchParams({ art })}`, alt: name }),
        h(
          "span",
          {},
          control("←", `Move ${name} earlier`, at - 1),
          control("×", `Leave out ${name}`, null),
          control("→", `Move ${name} later`, at + 1),
        ),
      );
    });
    fill(list, ...items);
    status.textContent = `${photos.length} photo${photos.length === 1 ? "" : "s"}, one for each page.`;
  }

  const element = h("div", {}, list, status, errors, filePicker("Add more photos", PHOTOS, add, true));
  onFileDrop(element, add);
  return { element, add, arts: () => reading.then(() => photos.map((each) => each.art)) };
}

/** @param {File[]} files @param {(task: Task) => void} started */
export function askAboutPhotos(files, started) {
  const album = albumView();
  const premise = h("input", { placeholder: "Our day at the zoo" });
  const age = h("input", { type: "number", min: 1, max: 18, value: 5, required: true });
  const cast = h("textarea", { rows: 2, placeholder: "Mia: girl" });
  const text = h("textarea", { rows: 3, dir: "auto" });
  text.addEventListener("input", () => {
    premise.disabled = age.disabled = cast.disabled = text.value.trim() !== "";
  });
  const fields = [
    album.element,
    h("div", { class: "pair" }, field("What are they of?", premise), field("The child’s age", age)),
    field("Who was there?", cast, "If you like. One a line."),
    field("Your own words", text, "If you would rather write it yourself. Start each page with “Page 1:” and so on."),
  ];
  formDialog("Start from photos", fields, "Make the book", async () => {
    const pictures = await album.arts();
    if (!pictures.length) throw new Error("There is no photo yet. Add one.");
    const asked = { premise: premise.value.trim(), age: age.valueAsNumber, cast: lines(cast) };
    const [route, form] = text.value.trim() ? ["illustrate", { text: text.value }] : ["tell", asked];
    started(await post(route, {}, { ...form, pictures }));
  });
  album.add(files);
}
