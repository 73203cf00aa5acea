// The book that is open, the page that is showing, and the edits on their way to the disk.

import { Refusal, get, post } from "../api.js";
import { h } from "../dom.js";
import { choose, complain, say } from "../messages.js";

/** @typedef {"book" | "stage" | "choice" | "saving" | "flush"} Topic */

export class Desk {
  /** @type {Stage | null} */
  stage = null;
  /**
   * The id of the figure that is chosen.
   * @type {string | null}
   */
  chosen = null;
  pending = 0;
  /**
   * Words that are typed and not yet saved, by page.
   * @type {Map<string, string>}
   */
  unsaved = new Map();
  /** @type {Promise<unknown>} */
  #queue = Promise.resolve();
  #events = new EventTarget();
  #stagesAsked = 0;
  #drops = 0;

  /** @param {Book} book @param {string | null} pageId null for the cover. */
  constructor(book, pageId) {
    this.book = book;
    this.pageId = pageId;
  }

  get index() {
    return this.book.pages.findIndex((page) => page.id === this.pageId);
  }

  /** @returns {Page | undefined} */
  get page() {
    return this.book.pages[this.index];
  }

  get figure() {
    return this.stage?.figures.find((figure) => figure.id === this.chosen);
  }

  /** @param {Topic} topic @param {() => void} listener */
  on(topic, listener) {
    this.#events.addEventListener(topic, listener);
  }

  /** @param {Topic} topic */
  tell(topic) {
    this.#events.dispatchEvent(new Event(topic));
  }

  /** @param {string | null} figureId */
  choose(figureId) {
    if (figureId === this.chosen) return;
    this.chosen = figureId;
    this.tell("choice");
  }

  /** @param {string | null} pageId */
  turnTo(pageId) {
    this.tell("flush");
    this.pageId = pageId;
    this.chosen = this.stage = null;
    return this.show();
  }

  async show() {
    this.tell("book");
    const asked = ++this.#stagesAsked;
    const stage = await get("stage", { book: this.book.key, page: this.pageId }).catch(complain);
    if (!stage || asked !== this.#stagesAsked) return;
    this.stage = stage;
    this.tell("stage");
  }

  /**
   * Make an edit, or throw the reason why not. Of several in one gesture, undo takes back all.
   * @param {Edit} edit @param {string} [gesture]
   */
  attempt(edit, gesture) {
    if (edit.do !== "words") this.tell("flush");
    const drops = this.#drops;
    // What waited behind a change that was dropped was made to the same old version.
    return this.#inTurn(async () => {
      if (drops === this.#drops) await this.#send("edit", { edit, gesture }, edit);
    });
  }

  /**
   * As `attempt`, but it says why not.
   * @param {Edit} edit @param {string} [gesture]
   */
  edit(edit, gesture) {
    return this.attempt(edit, gesture).catch(complain);
  }

  /**
   * An edit to the picture that is showing.
   * @param {Edit} edit @param {string} [gesture]
   */
  editScene(edit, gesture) {
    return this.edit({ page: this.pageId, ...edit }, gesture);
  }

  /** @param {"undo" | "redo"} direction */
  step(direction) {
    this.tell("flush");
    return this.#inTurn(async () => {
      const before = this.book;
      await this.#send(`step/${direction}`, {});
      this.pageId = pageThatChanged(before, this.book, this.pageId);
    }).catch(complain);
  }

  /** Settles once all that was typed has been sent. */
  saved() {
    this.tell("flush");
    return this.#queue;
  }

  /** @param {() => Promise<void>} work */
  #inTurn(work) {
    this.pending += 1;
    this.tell("saving");
    const done = this.#queue.then(work).finally(async () => {
      // While more edits wait, the picture on the screen is ahead of the one on the disk.
      if (this.pending === 1) await this.show();
      this.pending -= 1;
      this.tell("saving");
    });
    this.#queue = done.catch(() => {});
    return done;
  }

  /** @param {string} route @param {object} form @param {Edit} [edit] @returns {Promise<void>} */
  async #send(route, form, edit) {
    const query = { book: this.book.key };
    try {
      this.#take(await post(route, query, { ...form, version: this.book.version }));
    } catch (error) {
      if (!(error instanceof Refusal) || ![0, 409].includes(error.status)) throw error;
      const at = this.book.pages.findIndex((page) => page.id === edit?.page);
      if (error.status === 409) this.#take(await get("book", query));
      if (!edit) throw error;
      if (!(await this.#goesOn(error, edit))) {
        this.#drops += 1;
        return;
      }
      if (edit.do === "words" && !this.book.pages.some((page) => page.id === edit.page)) {
        await this.#send("edit", { edit: { do: "add-page", at, id: edit.page } });
        this.pageId = String(edit.page);
      }
      await this.#send(route, form, edit);
    }
  }

  /** @param {Refusal} refusal @param {Edit} edit */
  async #goesOn(refusal, edit) {
    const theirs = this.book.pages.find((page) => page.id === edit.page)?.text;
    /** @param {string} label @param {unknown} text */
    const quote = (label, text) =>
      h("div", {}, h("h3", {}, label), h("blockquote", { dir: "auto" }, String(text)));
    const isConflict = refusal.status === 409;
    const body = [
      h("p", {}, refusal.message),
      edit.do === "words" && isConflict && quote("The page now says", theirs ?? "(It has been removed.)"),
      edit.do === "words" && quote("You typed", edit.text),
    ];
    const answers = [isConflict ? "Make my change too" : "Try again", "Drop my change"];
    let answer = "";
    while (!answer) answer = await choose(isConflict ? "Changed elsewhere" : "Not saved yet", body, answers);
    return answer === answers[0];
  }

  /** @param {Book} book */
  #take(book) {
    const index = this.index;
    this.book = book;
    if (this.pageId !== null && !this.page) this.pageId = (book.pages[index] ?? book.pages.at(-1)).id;
    book.notes?.forEach((note) => say(note));
  }
}

/**
 * Return the page on which an undone step can be seen.
 * @param {Book} before @param {Book} after @param {string | null} shown
 */
function pageThatChanged(before, after, shown) {
  const old = new Map(before.pages.map((page) => [page.id, page.text + page.picture]));
  const changed = [
    ...after.pages.filter((page) => old.get(page.id) !== page.text + page.picture).map((page) => page.id),
    ...(before.cover === after.cover ? [] : [null]),
  ];
  return changed.length && !changed.includes(shown) ? changed[0] : shown;
}

/** Return a name for one run of typing or nudging. */
export function newGesture() {
  return Math.random().toString(36).slice(2);
}
