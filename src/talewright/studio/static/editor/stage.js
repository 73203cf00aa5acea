// The picture, as the server draws it for print, with a handle over each figure.

import { fill, h, onFileDrop } from "../dom.js";
import { addDrawing } from "./adding.js";
import { HEIGHT, WIDTH, grip, nameOf } from "./figures.js";

/** @param {import("./state.js").EditorState} editor */
export function stageView(editor) {
  const picture = h("div", { class: "picture", role: "img" });
  const handles = h("div", { class: "handles", role: "group", "aria-label": "Figures" });
  const element = h("div", { class: "stage" }, picture, handles);
  let isHeld = false;

  function show() {
    const { stage } = editor;
    if (!stage || isHeld || editor.pending > 1) return;
    const svg = new DOMParser().parseFromString(stage.svg, "image/svg+xml").documentElement;
    fill(picture, svg);
    picture.setAttribute("aria-label", editor.page?.alt || "The picture");
    const areas = stage.figures.map(({ box }) => (box.right - box.left) * (box.bottom - box.top));
    const made = stage.figures.map((figure, index) => {
      const drawings = [...svg.querySelectorAll("[data-figure]")].filter(
        (_, at) => at === index || stage.figures[at].held_by === figure.id,
      );
      const handle = handleOf(figure);
      // The smaller is on top, or it could not be caught.
      handle.style.zIndex = String(areas.filter((area) => area > areas[index]).length);
      grip(editor, figure, handle, drawings, (held) => (isHeld = held));
      return handle;
    });
    const hadFocus = handles.contains(document.activeElement);
    fill(handles, ...made);
    if (hadFocus && !handles.contains(document.activeElement)) made[0]?.focus();
    mark();
  }

  /** @param {Figure} figure */
  function handleOf(figure) {
    const { left, top, right, bottom } = figure.box;
    const handle = h(
      "button",
      {
        type: "button",
        "data-key": figure.id,
        "aria-label": nameOf(figure, editor.book),
        "aria-describedby": "figure-keys",
        onclick: () => editor.choose(figure.id),
      },
      h("span", { class: "corner" }),
    );
    Object.assign(handle.style, {
      left: `${(100 * left) / WIDTH}%`,
      top: `${(100 * top) / HEIGHT}%`,
      width: `${(100 * (right - left)) / WIDTH}%`,
      height: `${(100 * (bottom - top)) / HEIGHT}%`,
    });
    return handle;
  }

  function mark() {
    for (const handle of handles.children) {
      handle.setAttribute("aria-pressed", String(handle.getAttribute("data-key") === editor.chosen));
    }
  }

  handles.addEventListener("pointerdown", (event) => event.target === handles && editor.choose(null));
  onFileDrop(element, (files) => addDrawing(editor, files[0], element));
  editor.on("book", () => editor.stage || fill(handles));
  editor.on("stage", show);
  editor.on("choice", mark);
  const keys =
    "Arrow keys move it. Plus and minus size it, F flips it, square brackets layer it, Delete removes it.";
  element.append(h("p", { id: "figure-keys", hidden: true }, keys));
  return element;
}
