// Questions to the user. A dialog stays open, with all that was typed, until its answer is taken.

import { el, fill, note } from "./dom.js";

export const dialogs = {
  /** How many have been opened so far. */
  opened: 0,
  get isOpen() {
    return Boolean(document.querySelector("dialog"));
  },
};

/**
 * Show a dialog, and give its fields by name, or null if it is cancelled.
 * @param {object} question
 * @param {string} question.title
 * @param {any} question.body Elements, and texts that become paragraphs.
 * @param {string} [question.action] The label of the button that answers.
 * @param {(fields: any) => unknown} [question.submit] What it throws is shown in the dialog.
 * @param {boolean} [question.isFinal] It cannot be taken back, so a stray Enter cancels.
 * @returns {Promise<any>}
 */
export function ask({ title, body, action, submit, isFinal = false }) {
  const close = () => dialog.close();
  const cancel = el("button", { type: "button", onclick: close }, action ? "Cancel" : "Close");
  const confirm = action && el("button.primary", {}, action);
  const problem = el("div", { role: "alert" });
  const parts = [body]
    .flat()
    .map((part) => (part && typeof part === "string" ? el("p", {}, part) : part));
  const buttons = el(".buttons", {}, cancel, confirm);
  const form = el("form", {}, el("h2", {}, title), el(".body", {}, parts), problem, buttons);
  const dialog = document.body.appendChild(el("dialog", {}, form));
  let answer = null;
  form.onsubmit = async (event) => {
    event.preventDefault();
    const fields = Object.fromEntries(new FormData(form));
    confirm.disabled = true;
    try {
      await submit?.(fields);
      answer = fields;
      close();
    } catch (error) {
      fill(problem, note(error.message, "bad"));
    }
    confirm.disabled = false;
  };
  dialogs.opened++;
  dialog.showModal();
  const first = form.querySelector("input:not([type=radio], [type=checkbox]), select");
  (first ?? (isFinal || !confirm ? cancel : confirm)).focus();
  first?.select?.();
  return new Promise((resolve) => {
    dialog.onclose = () => {
      dialog.remove();
      /** @type {HTMLElement} */ (document.activeElement)?.blur();
      resolve(answer);
    };
  });
}

/** A line of text. `offers` are suggested as one types. */
export function field(label, name, properties = {}, offers = []) {
  const input = el("input", { name, maxLength: 100, autocomplete: "off", ...properties });
  const options = offers.map((value) => el("option", { value }));
  if (offers.length) input.setAttribute("list", `${name}-offers`);
  const list = offers.length > 0 && el("datalist", { id: `${name}-offers` }, options);
  return el("label.field", {}, label, input, list);
}

/** @param {[unknown, string][]} options Each one's value and text. */
export function choice(label, name, options, chosen = options[0][0]) {
  const option = ([value, text]) => el("option", { value, selected: value === chosen }, text);
  return el("label.field", {}, label, el("select", { name }, options.map(option)));
}

export const tick = (label, name, checked = false) =>
  el("label.tick", {}, el("input", { type: "checkbox", name, checked }), label);
