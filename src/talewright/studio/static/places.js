// The screens' addresses.

/** @param {Record<string, string>} query */
export function place(query = {}) {
  return `#${new URLSearchParams(query)}`;
}

/**
 * Where a book's way back leads: to its class set, or to the shelf.
 * @param {string} key
 */
export function wayBack(key) {
  const [set, child] = key.split("/");
  return child ? { label: "Class set", href: place({ set }) } : { label: "Shelf", href: place() };
}

/**
 * @typedef {object} Screen
 * @property {string} title
 * @property {HTMLElement} element
 * @property {() => Promise<unknown> | void} [leave]
 */
