// Moving and sizing a figure, by pointer or by keyboard. It moves at once, and the server's picture follows.

import { newGesture } from "./state.js";

export const WIDTH = 700;
export const HEIGHT = 400;
const GROWTH = 1.1;
const TREMOR_PIXELS = 4;
/** @type {Record<string, [number, number]>} */
const ARROWS = { ArrowLeft: [-1, 0], ArrowRight: [1, 0], ArrowUp: [0, -1], ArrowDown: [0, 1] };

/** @typedef {import("./state.js").EditorState} EditorState */
/** @typedef {Partial<Pick<Figure, "x" | "y" | "scale">>} Placing */

/** @param {Figure} figure @param {Book} book */
export function nameOf(figure, book) {
  return book.cast.find(({ id }) => id === figure.cast)?.name || figure.label || "figure";
}

/**
 * What the buttons and the keys do.
 * @param {EditorState} editor @param {Figure} figure
 */
export function actionsOn(editor, figure) {
  /** @param {Partial<Figure>} changes @param {string} [gesture] */
  function change(changes, gesture) {
    Object.assign(figure, changes); // The next key may come before the server's answer.
    return editor.editScene({ do: "figure", figure: figure.id, ...changes }, gesture);
  }
  return {
    change,
    bigger: () => change({ scale: figure.scale * GROWTH }),
    smaller: () => change({ scale: figure.scale / GROWTH }),
    flip: () => change({ flip: !figure.flip }),
    forward: () => editor.editScene({ do: "layer", figure: figure.id, forward: true }),
    back: () => editor.editScene({ do: "layer", figure: figure.id, forward: false }),
    remove: () => {
      editor.choose(null);
      return editor.editScene({ do: "remove-figure", figure: figure.id });
    },
  };
}

let nudging = { figure: "", gesture: "", at: 0 };

/**
 * Presses that follow closely are one step to undo.
 * @param {string} figure
 */
function nudgeGesture(figure) {
  const goesOn = nudging.figure === figure && performance.now() - nudging.at < 1000;
  nudging = { figure, gesture: goesOn ? nudging.gesture : newGesture(), at: performance.now() };
  return nudging.gesture;
}

/**
 * @param {EditorState} editor
 * @param {Figure} figure
 * @param {HTMLElement} handle
 * @param {Element[]} drawings Its own, and those of what it holds.
 * @param {(held: boolean) => void} setHeld
 */
export function grip(editor, figure, handle, drawings, setHeld) {
  const actions = actionsOn(editor, figure);
  const drawn = { ...figure };

  /** @param {Placing} placing */
  function preview(placing) {
    const { x, y, scale } = { ...figure, ...placing };
    const growth = scale / drawn.scale;
    const transform = `translate(${x} ${y}) scale(${growth}) translate(${-drawn.x} ${-drawn.y})`;
    drawings.forEach((each) => each.setAttribute("transform", transform));
    handle.style.left = `${(100 * (x + (drawn.box.left - drawn.x) * growth)) / WIDTH}%`;
    handle.style.top = `${(100 * (y + (drawn.box.top - drawn.y) * growth)) / HEIGHT}%`;
    handle.style.width = `${(100 * (drawn.box.right - drawn.box.left) * growth) / WIDTH}%`;
    handle.style.height = `${(100 * (drawn.box.bottom - drawn.box.top) * growth) / HEIGHT}%`;
  }

  handle.addEventListener("pointerdown", (down) => {
    const frame = handle.parentElement?.getBoundingClientRect();
    if (!frame || down.button) return;
    const unit = WIDTH / frame.width;
    const foot = { x: frame.left + figure.x / unit, y: frame.top + figure.y / unit };
    /** @param {PointerEvent} event */
    const reach = (event) => Math.max(Math.hypot(event.clientX - foot.x, event.clientY - foot.y), 1);
    const done = new AbortController();
    /** @type {Placing | null} */
    let placing = null;

    /** @param {PointerEvent} event */
    function move(event) {
      const [across, along] = [event.clientX - down.clientX, event.clientY - down.clientY];
      if (!placing && Math.hypot(across, along) < TREMOR_PIXELS) return;
      const isSizing = down.target !== handle;
      placing = isSizing
        ? { scale: (figure.scale * reach(event)) / reach(down) }
        : { x: figure.x + across * unit, y: figure.y + along * unit };
      preview(placing);
    }

    /** @param {PointerEvent} event */
    function drop(event) {
      done.abort();
      setHeld(false);
      if (placing && event.type === "pointerup") actions.change(placing);
      else editor.emit("stage");
    }

    setHeld(true);
    editor.choose(figure.id);
    handle.setPointerCapture(down.pointerId);
    handle.addEventListener("pointermove", move, { signal: done.signal });
    handle.addEventListener("pointerup", drop, { signal: done.signal });
    handle.addEventListener("pointercancel", drop, { signal: done.signal });
    handle.addEventListener("lostpointercapture", drop, { signal: done.signal });
  });

  handle.addEventListener("keydown", (event) => {
    /** @type {Record<string, () => unknown>} */
    const keys = {
      ...{ "+": actions.bigger, "=": actions.bigger, "-": actions.smaller, f: actions.flip, F: actions.flip },
      ...{ "]": actions.forward, "[": actions.back, Delete: actions.remove, Backspace: actions.remove },
      Escape: () => editor.choose(null),
    };
    const arrow = ARROWS[event.key];
    if (event.ctrlKey || event.metaKey || !(arrow || keys[event.key])) return;
    event.preventDefault();
    editor.choose(figure.id);
    const stride = event.shiftKey ? 25 : 5;
    if (arrow)
      actions.change(
        { x: figure.x + arrow[0] * stride, y: figure.y + arrow[1] * stride },
        nudgeGesture(figure.id),
      );
    else keys[event.key]();
    preview({});
  });
}
