// The tools beside the book, in tabs.

import { choices, upload } from "../api.js";
import { PHOTOS, button, capitalised, field, filePicker, fill, h, select, spoken } from "../dom.js";
import { busy } from "../messages.js";
import { addingView, tile } from "./adding.js";
import { castView } from "./cast.js";
import { actionsOn, nameOf } from "./figures.js";

/** @typedef {import("./state.js").EditorState} EditorState */

/** @param {EditorState} editor */
export function panel(editor) {
  const views = {
    Figure: figureView(editor),
    Add: addingView(editor),
    Place: placeView(editor),
    Cast: castView(editor),
  };
  const panels = Object.entries(views).map(([name, view]) =>
    h("div", { role: "tabpanel", "aria-label": name }, view),
  );
  const tabs = Object.keys(views).map((name, at) => button(name, () => open(at), { role: "tab" }));

  /** @param {number} chosen */
  function open(chosen) {
    const hadFocus = panels.some((each) => each.contains(document.activeElement));
    tabs.forEach((tab, at) => {
      tab.setAttribute("aria-selected", String(at === chosen));
      tab.tabIndex = at === chosen ? 0 : -1;
      panels[at].hidden = at !== chosen;
    });
    if (hadFocus) tabs[chosen].focus();
  }

  /** @param {KeyboardEvent} event */
  function onkeydown(event) {
    const step = { ArrowLeft: tabs.length - 1, ArrowRight: 1 }[event.key];
    if (!step) return;
    const at = (tabs.findIndex((tab) => tab === event.target) + step) % tabs.length;
    open(at);
    tabs[at].focus();
  }

  open(0);
  editor.on("choice", () => editor.chosen && open(0));
  const list = h("div", { role: "tablist", "aria-label": "Tools", onkeydown }, ...tabs);
  return h("aside", { class: "panel", "aria-label": "Picture tools" }, list, ...panels);
}

/** @param {EditorState} editor */
function figureView(editor) {
  const element = h("div");

  function show() {
    const figures = editor.stage?.figures ?? [];
    const options = figures.map((each) =>
      h("option", { value: each.id, selected: each.id === editor.chosen }, nameOf(each, editor.book)),
    );
    const which = h(
      "select",
      { onchange: () => editor.choose(which.value || null) },
      h("option", { value: "" }, "none"),
      ...options,
    );
    const hint = h(
      "p",
      { class: "quiet" },
      "Change the words, and the picture follows. Drag a figure, and it stays where you put it.",
    );
    fill(element, field("In this picture", which), ...(editor.figure ? controls(editor, editor.figure) : [hint]));
  }

  editor.on("stage", show);
  editor.on("choice", show);
  return element;
}

/** @param {EditorState} editor @param {Figure} figure */
function controls(editor, figure) {
  const { change, ...actions } = actionsOn(editor, figure);
  const pinned = h("input", { type: "checkbox", checked: figure.pinned, "data-key": "pinned" });
  pinned.addEventListener("change", () => change({ pinned: pinned.checked }));
  const takesColour = figure.art?.startsWith("builtin:");
  return [
    h(
      "div",
      { class: "pair" },
      field(
        "Pose",
        select(choices.poses, figure.pose, (pose) => change({ pose }), "as drawn"),
      ),
      field(
        "Expression",
        select(choices.expressions, figure.expression, (expression) => change({ expression }), "as drawn"),
      ),
    ),
    takesColour &&
      field(
        "Colour",
        select(choices.colours, figure.colour, (colour) => change({ colour }), "as drawn"),
      ),
    h(
      "div",
      { class: "pair" },
      button("Smaller", actions.smaller),
      button("Bigger", actions.bigger),
      button("Send back", actions.back),
      button("Bring forward", actions.forward),
      button("Flip", actions.flip),
      button("Delete", actions.remove),
    ),
    h("label", { class: "tick" }, pinned, "Keep as it is when the words change"),
    h("p", { class: "quiet" }, "On a figure, the arrow keys move it. Also try + − F [ ] and Delete."),
  ];
}

/** @param {EditorState} editor */
function placeView(editor) {
  /** @param {object} changes */
  const set = (changes) => editor.editScene({ do: "background", ...changes });
  const conditions = h("div", { class: "pair" });
  const tiles = choices.places.map((name) =>
    tile(capitalised(spoken(name)), `/api/place/${name}`, () => set({ art: `builtin:${name}` })),
  );
  editor.on("stage", () => {
    const background = editor.stage?.background;
    conditions.hidden = Boolean(background?.whole);
    fill(
      conditions,
      field(
        "Time",
        select(choices.times, background?.time, (time) => set({ time })),
      ),
      field(
        "Weather",
        select(choices.weathers, background?.weather, (weather) => set({ weather })),
      ),
    );
    tiles.forEach((each, at) =>
      each.setAttribute("aria-pressed", String(background?.art === `builtin:${choices.places[at]}`)),
    );
  });
  const picker = filePicker("Use a photo", PHOTOS, ([file]) => {
    const page = editor.pageId;
    busy(picker, async () => editor.edit({ do: "background", page, art: await upload("photo", file) }));
  });
  return h("div", {}, picker, conditions, h("div", { class: "tiles wide" }, ...tiles));
}
