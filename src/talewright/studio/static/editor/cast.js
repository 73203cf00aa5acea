// A character's name and look, changed once for every page.

import { choices, upload } from "../api.js";
import { PICTURES, button, capitalised, field, filePicker, fill, h, select, spoken } from "../dom.js";
import { busy, complain } from "../messages.js";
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

/** @param {import("./desk.js").Desk} desk */
export function castView(desk) {
  const element = h("div");
  let chosen = "";
  let shown = "";

  function show() {
    const { cast } = desk.book;
    const who = cast.find(({ id }) => id === chosen) ?? cast[0];
    if (shown === (shown = JSON.stringify([cast, who?.id]))) return;
    if (!who)
      return fill(
        element,
        h("p", { class: "quiet" }, "Write someone into the story, and they will be here."),
      );
    const tiles = cast.map(({ id, name, picture }) =>
      tile(name, picture, () => pick(id), { "aria-pressed": String(id === who.id) }),
    );
    fill(element, h("div", { class: "tiles" }, ...tiles), ...form(who));
  }

  /** @param {string} id */
  function pick(id) {
    chosen = id;
    show();
  }

  /** @param {Character} who */
  function form(who) {
    /** @param {object} changes */
    const change = (changes) => desk.edit({ do: "character", character: who.id, ...changes });
    /** @param {unknown} error */
    const refused = (error) => {
      name.value = who.name;
      complain(error);
    };
    const onchange = () => desk.attempt({ do: "character", character: who.id, name: name.value }).catch(refused);
    /** @type {HTMLInputElement} */
    const name = h("input", { value: who.name, dir: "auto", onchange });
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
    return [
      h("div", { class: "pair" }, field("Name", name), field("Pronouns", pronouns)),
      ...(isDrawn ? [] : lookFields(who, (look) => change({ look }))),
      h(
        "div",
        { class: "row" },
        picker,
        isDrawn && button("Take the drawing away", () => change({ art: "doll" })),
      ),
    ];
  }

  desk.on("book", show);
  desk.on("choice", () => desk.figure?.cast && pick(desk.figure.cast));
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
