// Making elements. Text is only ever added as text, so nothing that a user types is read as markup.

/**
 * @template {keyof HTMLElementTagNameMap} Tag
 * @param {Tag} tag
 * @param {Record<string, unknown>} attributes Those that start with "on" are listeners.
 * @param {Child[]} children
 */
export function h(tag, attributes = {}, ...children) {
  const element = document.createElement(tag);
  for (const [name, value] of Object.entries(attributes)) {
    if (name.startsWith("on")) element.addEventListener(name.slice(2), /** @type {EventListener} */ (value));
    else if (value !== false && value != null)
      element.setAttribute(name, value === true ? "" : String(value));
  }
  element.append(...present(children));
  return element;
}

/** @param {Child[]} children */
function present(children) {
  return /** @type {(Node | string)[]} */ (children.filter((child) => child));
}

/**
 * Replace an element's contents. The focus goes back to the control with the same data-key.
 * @param {Element} element @param {Child[]} children
 */
export function fill(element, ...children) {
  const key = element.contains(document.activeElement) && document.activeElement?.getAttribute("data-key");
  element.replaceChildren(...present(children));
  if (key) focusOn(element, key);
}

/** @param {Element} within @param {string} key */
export function focusOn(within, key) {
  const found = within.querySelector(`[data-key="${CSS.escape(key)}"]`);
  if (found instanceof HTMLElement) found.focus({ preventScroll: true });
}

/** @param {string} label @param {(event: MouseEvent) => unknown} onclick @param {Record<string, unknown>} [more] */
export function button(label, onclick, more = {}) {
  return h("button", { type: "button", "data-key": label, onclick, ...more }, label);
}

/**
 * Unlike a disabled button, it keeps the focus.
 * @param {HTMLElement} control @param {boolean} usable
 */
export function setUsable(control, usable) {
  control.setAttribute("aria-disabled", String(!usable));
}

/** @param {string} label @param {HTMLElement} control @param {string} [hint] */
export function field(label, control, hint) {
  control.setAttribute("data-key", label);
  return h("label", { class: "field" }, h("span", {}, label), control, hint && h("small", {}, hint));
}

/**
 * @param {string[]} options
 * @param {unknown} value
 * @param {(value: string | null) => void} onchange
 * @param {string} [none] What to call choosing nothing, if that may be chosen.
 */
export function select(options, value, onchange, none) {
  const known = typeof value === "string" && value && !options.includes(value) ? [value] : [];
  const element = h(
    "select",
    { onchange: () => onchange(element.value || null) },
    none !== undefined && h("option", { value: "" }, none),
    ...[...known, ...options].map((each) =>
      h("option", { value: each, selected: each === value }, spoken(each)),
    ),
  );
  return element;
}

/** @param {string} word As in "hair_colour" or "living-room". */
export function spoken(word) {
  return word.replace(/[_-]/g, " ");
}

/** @param {string} text */
export function capitalised(text) {
  return text.charAt(0).toUpperCase() + text.slice(1);
}

/**
 * A button that asks for files.
 * @param {string} label @param {string} accept @param {(files: File[]) => unknown} take @param {boolean} [multiple]
 */
export function filePicker(label, accept, take, multiple = false) {
  const input = h("input", { type: "file", accept, multiple, hidden: true });
  input.addEventListener("change", () => {
    const files = [...(input.files ?? [])];
    input.value = "";
    if (files.length) take(files);
  });
  return h(
    "span",
    {},
    button(label, () => input.click()),
    input,
  );
}

/** @param {HTMLElement} zone @param {(files: File[]) => unknown} take */
export function onFileDrop(zone, take) {
  /** @param {DragEvent} event */
  const over = (event) => {
    if (!event.dataTransfer?.types.includes("Files")) return;
    event.preventDefault();
    event.stopPropagation();
    zone.classList.toggle("dropping", event.type === "dragover");
    if (event.type === "drop") take([...event.dataTransfer.files]);
  };
  zone.addEventListener("dragover", over);
  zone.addEventListener("dragleave", over);
  zone.addEventListener("drop", over);
}

export const PHOTOS = ".jpg,.jpeg,.png,.webp,.heic,.heif";
export const PICTURES = `${PHOTOS},.svg`;
