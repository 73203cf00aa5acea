// A character's name and look, changed once for every page.

import { choices, upload } from "../api.js";
import { PICTURES, button, capitalised, field, filePicker, fill, h, select, spoken } from "../dom.js";
import { busy, showError } from "../messages.js";
import { tile } from "./adding.js";

const OF_A_PERSON = ["skin", "hair", "hair_colour"];
const OF_AN_ANIMAL = ["species", "colour"];
const OF_ANY_DOLL = [
  "age",
  "size",
  "top",
  "top_colour",
  "bottom",
  "bottom_colour",
  "hat",
  "hat_colour",
  "shoes",
  "pattern",
];

/** @param {import("./state.js").EditorState} editor */
export function castView(editor) {
  const element = h("div");
  // The name's field stays put while the rest is redrawn, so that what is being typed in it is not lost.
  const [nameSlot, pronounSlot, lookSlot] = [0, 1, 2].map(() => h("div", { class: "slot" }));
  const tiles = h("div", { class: "tiles" });
  let chosen = "";
  let shown = "";
  let named = "";

  function show() {
    const { cast } = editor.book;
    const who = cast.find(({ id }) => id === chosen) ?? cast[0];
    if (shown === (shown = JSON.stringify([cast, who?.id]))) return;
    if (!who)
      return fill(
        element,
        h("p", { class: "quiet" }, "Write someone into the story, and they will be here."),
      );
    if (!element.contains(tiles)) fill(element, tiles, h("div", { class: "pair" }, nameSlot, pronounSlot), lookSlot);
    fill(
      tiles,
      ...cast.map(({ id, name, picture }) =>
        tile(name, picture, () => pick(id), { "aria-pressed": String(id === who.id) }),
      ),
    );
    if (named !== (named = JSON.stringify([who.id, who.name]))) fill(nameSlot, nameField(who));
    showLook(who);
  }

  /** @param {string} id */
  function pick(id) {
    chosen = id;
    show();
  }

  /** @param {Character} who */
  function nameField(who) {
    /** @param {unknown} error */
    const refused = (error) => {
      name.value = who.name;
      showError(error);
    };
    const onchange = () => editor.attempt({ do: "character", character: who.id, name: name.value }).catch(refused);
    /** @type {HTMLInputElement} */
    const name = h("input", { value: who.name, dir: "auto", onchange });
    return field("Name", name);
  }

  /** @param {Character} who */
  function showLook(who) {
    /** @param {object} changes */
    const change = (changes) => editor.edit({ do: "character", character: who.id, ...changes });
    const pronouns = select(
      choices.pronouns,
      who.pronouns,
      (value) => change({ pronouns: value }),
      who.pronouns ? undefined : "not said",
    );
    const picker = filePicker("Use a drawing", PICTURES, ([file]) =>
      busy(picker, async () => change({ art: await upload("drawing", file) })),
    );
    const isDrawn = who.art.startsWith("asset:");
    fill(pronounSlot, field("Pronouns", pronouns));
    fill(
      lookSlot,
      ...(isDrawn ? [] : lookFields(who, (look) => change({ look }))),
      h(
        "div",
        { class: "row" },
        picker,
        isDrawn && button("Take the drawing away", () => change({ art: "doll" })),
      ),
    );
  }

  editor.on("book", show);
  editor.on("choice", () => editor.figure?.cast && pick(editor.figure.cast));
  return element;
}

/** @param {Character} who @param {(look: Character["look"]) => unknown} set */
function lookFields({ art, look }, set) {
  const keys = art === "doll" ? [...(look.species ? OF_AN_ANIMAL : OF_A_PERSON), ...OF_ANY_DOLL] : ["colour"];
  const fields = keys.map((key) => {
    const none = look[key] && art === "doll" ? undefined : "as drawn";
    return field(
      capitalised(spoken(key)),
      select(choices.looks[key], look[key], (value) => set({ [key]: value }), none),
    );
  });
  const extras = choices.extras.map((key) => {
    const tick = h("input", { type: "checkbox", checked: !!look[key], "data-key": key });
    tick.addEventListener("change", () => set({ [key]: tick.checked }));
    return h("label", { class: "tick" }, tick, spoken(key));
  });
  const also = h("fieldset", {}, h("legend", {}, "Also"), h("div", { class: "pair" }, ...extras));
  return [h("div", { class: "pair" }, ...fields), art === "doll" && also];
}
