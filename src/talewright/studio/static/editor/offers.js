// Words that the studio offers: for a page, of which the user picks one, or in answer to a question.

import { get, post, remove } from "../api.js";
import { button, field, fill, h } from "../dom.js";
import { busy, dialog, faultLine, say } from "../messages.js";
import { POLL_MILLISECONDS, progressView } from "../tasks.js";

/** @typedef {import("./desk.js").Desk} Desk */

/** @param {Desk} desk */
export function askForOtherWords(desk) {
  const note = h("input", { placeholder: "less scary" });
  offer(desk, {
    title: `Write page ${desk.index + 1} again`,
    fields: [field("What should change?", note, "Leave it empty for the same thing in other words.")],
    action: "Write",
    route: "rewrite",
    form: () => ({ note: note.value }),
    show: newWordsView,
  });
}

/** @param {Desk} desk */
export function askForWordsFromPicture(desk) {
  offer(desk, {
    title: `Write page ${desk.index + 1} from its picture`,
    fields: [desk.page && h("img", { class: "offered", src: desk.page.picture, alt: desk.page.alt })],
    action: "Write",
    route: "from-picture",
    form: () => ({}),
    show: newWordsView,
  });
}

/** @param {string[]} texts @param {Choice} choice */
function newWordsView(texts, choice) {
  return [h("p", {}, "Pick one, or write more."), ...texts.map((text) => choice(text, () => text))];
}

/** @param {Desk} desk */
export function askForNextSteps(desk) {
  const who = h(
    "select",
    {},
    h("option", { value: "" }, "anyone"),
    ...desk.book.cast.map(({ name }) => h("option", { value: name }, name)),
  );
  const byWriter = h("input", { type: "checkbox" });
  offer(desk, {
    title: `What could happen after page ${desk.index + 1}?`,
    fields: [
      field("Who acts?", who, "Choose someone to see what they would do, and why."),
      h("label", { class: "tick" }, byWriter, "Have the writer word it, which is slower and richer"),
    ],
    action: "Suggest",
    route: "suggest",
    form: () => ({ character: who.value || null, by_writer: byWriter.checked }),
    /** @param {Suggestion[]} steps */
    show: (steps, choice) => [
      h("p", {}, "Pick one to add it to the page, or ask for more."),
      ...steps.flatMap(({ text, why }) => [
        choice(text, (before) => `${before} ${text}`.trim()),
        why && h("small", { class: "quiet" }, why),
      ]),
      steps[0].character && portraitView(steps[0].character),
    ],
  });
}

/** @param {Portrait} portrait */
function portraitView({ name, actions, neighbours }) {
  const verbs = actions.map(({ verb }) => verb).join(", ");
  const others = neighbours.map((each) => each.name + (each.story ? ` (${each.story})` : "")).join(", ");
  return h("p", { class: "quiet" }, `Likeliest for ${name}: ${verbs}. Most like: ${others}.`);
}

/** @param {Desk} desk */
export function askAQuestion(desk) {
  const question = h("input", { placeholder: "Who is nearest the kite?", dir: "auto" });
  const onlyHere = h("input", { type: "checkbox" });
  const byWriter = h("input", { type: "checkbox" });
  offer(desk, {
    title: "Ask about this book",
    fields: [
      field("Your question", question, "About the words or the pictures."),
      h("label", { class: "tick" }, onlyHere, `Only page ${desk.index + 1}`),
      h("label", { class: "tick" }, byWriter, "Have the writer read it, which needs no other model"),
    ],
    action: "Ask",
    route: "ask",
    form: () => ({ question: question.value, only_here: onlyHere.checked, by_writer: byWriter.checked }),
    /** @param {{answer: string, evidence: string[], pages: number[]}} found */
    show: ({ answer, evidence, pages }) => [
      h("p", { dir: "auto" }, h("strong", {}, answer)),
      ...evidence.map((line, place) =>
        h("small", { class: "quiet" }, `${pages[place] ? `Page ${pages[place]}` : "Cover"}: ${line}`),
      ),
    ],
  });
}

/**
 * @typedef {(label: string, change: (before: string) => string) => HTMLElement} Choice
 * A button that changes the page's words.
 */

/**
 * @param {Desk} desk
 * @param {{title: string, fields: Child[], action: string, route: string, form: () => object,
 *   show: (result: any, choice: Choice) => Child[]}} options
 */
function offer(desk, { title, fields, action, route, form, show }) {
  const page = desk.pageId;
  const results = h("div", { class: "candidates", role: "status" });
  const faults = faultLine();
  const go = h("button", { class: "main" }, action);

  async function write() {
    await desk.saved();
    const progress = progressView();
    fill(results, progress.element);
    /** @type {Task} */
    let task = await post(route, { book: desk.book.key }, { page, ...form() }).catch((error) => {
      fill(results);
      throw error;
    });
    while (task.state === "running" && box.open) {
      progress.show(task);
      await new Promise((resolve) => setTimeout(resolve, POLL_MILLISECONDS));
      task = /** @type {Task[]} */ (await get("tasks")).find(({ id }) => id === task.id) ?? {
        ...task,
        state: "failed",
      };
    }
    await remove(`tasks/${task.id}`);
    fill(results);
    if (task.state === "failed") throw new Error(task.notes.join(" ") || "The writing was cancelled.");
    if (task.state === "running") return;
    task.notes.forEach((each) => say(each));
    fill(results, ...show(task.result, choice));
  }

  /** @type {Choice} */
  function choice(label, change) {
    const pick = () => {
      box.close();
      const before = desk.unsaved.get(String(page)) ?? desk.page?.text ?? "";
      desk.unsaved.delete(String(page));
      desk.edit({ do: "words", page, text: change(before) });
    };
    return button(label, pick, { class: "words", dir: "auto" });
  }

  /** @param {Event} event */
  const onsubmit = (event) => {
    event.preventDefault();
    busy(go, write, faults);
  };
  const cancel = button("Cancel", () => box.close());
  const box = dialog(
    title,
    desk.page?.text && h("blockquote", { dir: "auto" }, desk.page.text),
    h("form", { onsubmit }, ...fields, results, faults, h("div", { class: "actions" }, cancel, go)),
  );
}
