// The tools beside the book, in tabs.

import { choices, upload } from "../api.js";
import { PHOTOS, button, capitalised, field, filePicker, fill, h, select, spoken } from "../dom.js";
import { busy } from "../messages.js";
import { addingView, tile } from "./adding.js";
import { castView } from "./cast.js";
import { actionsOn, nameOf } from "./figures.js";

/** @typedef {import("./desk.js").Desk} Desk */

/** @param {Desk} desk */
export function panel(desk) {
  const views = {
    Figure: figureView(desk),
    Add: addingView(desk),
    Place: placeView(desk),
    Cast: castView(desk),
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
  desk.on("choice", () => desk.chosen && open(0));
  const list = h("div", { role: "tablist", "aria-label": "Tools", onkeydown }, ...tabs);
  return h("aside", { class: "panel", "aria-label": "Picture tools" }, list, ...panels);
}

/** @param {Desk} desk */
function figureView(desk) {
  const element = h("div");

  function show() {
    const figures = desk.stage?.figures ?? [];
    const options = figures.map((each) =>
      h("option", { value: each.id, selected: each.id === desk.chosen }, nameOf(each, desk.book)),
    );
    const which = h(
      "select",
      { onchange: () => desk.choose(which.value || null) },
      h("option", { value: "" }, "none"),
      ...options,
    );
    const hint = h(
      "p",
      { class: "quiet" },
      "Change the words, and the picture follows. Drag a figure, and it stays where you put it.",
    );
    fill(element, field("In this picture", which), ...(desk.figure ? controls(desk, desk.figure) : [hint]));
  }

  desk.on("stage", show);
  desk.on("choice", show);
  return element;
}

/** @param {Desk} desk @param {Figure} figure */
function controls(desk, figure) {
  const { change, ...actions } = actionsOn(desk, figure);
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

/** @param {Desk} desk */
function placeView(desk) {
  /** @param {object} changes */
  const set = (changes) => desk.editScene({ do: "background", ...changes });
  const conditions = h("div", { class: "pair" });
  const tiles = choices.places.map((name) =>
    tile(capitalised(spoken(name)), `/api/place/${name}`, () => set({ art: `builtin:${name}` })),
  );
  desk.on("stage", () => {
    const background = desk.stage?.background;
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
    const page = desk.pageId;
    busy(picker, async () => desk.edit({ do: "background", page, art: await upload("photo", file) }));
  });
  return h("div", {}, picker, conditions, h("div", { class: "tiles wide" }, ...tiles));
}
