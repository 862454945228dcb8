// Dialogs, and messages that come and go.

import { change, complaint } from "./api.js";
import { button, el, fill, form } from "./dom.js";
import { bookmarkFocus } from "./focus.js";
import { problem, sentence } from "./parts.js";

const TOAST_MILLISECONDS = 8000;

export function toast(message, { failed = false, action = null } = {}) {
  const element = el(failed ? "div.toast.failed" : "div.toast", el("span", sentence(message)), action);
  element.addEventListener("click", () => element.remove());
  fill(document.getElementById("toasts"), element);
  setTimeout(() => element.remove(), TOAST_MILLISECONDS);
}

/** `number` is that of the change in the history, if it has one. */
export function toastWithUndo(message, number) {
  toast(message, { action: number && undoButton(number) });
}

export function undoButton(number) {
  const undo = async () => {
    await change("/api/memory/undo", { change: number });
    toast(`Change ${number} is undone`);
  };
  return button("Undo", reporting(undo));
}

export function copier(label, text, look = "quiet") {
  const copy = async () => {
    try {
      await navigator.clipboard.writeText(text);
      toast("Copied");
    } catch {
      toast("The browser keeps this page from the clipboard: select the text instead", { failed: true });
    }
  };
  return button(label, copy, { look });
}

/** The action, with its failure shown in a toast. */
export function reporting(action) {
  return async () => {
    try {
      await action();
    } catch (error) {
      const message = complaint(error);
      if (message) toast(message, { failed: true });
    }
  };
}

/** The action, with its failure shown in a place of its own. */
export function reportingIn(place, action) {
  return async () => {
    try {
      await action();
    } catch (error) {
      const message = complaint(error);
      if (message) fill(place, problem(message));
    }
  };
}

/** Asks before `action` runs. If that fails, the dialog says why and keeps what was typed. */
export function confirmation({ title, body, verb, action, destroys = false }) {
  const failure = el("div");
  const submit = reportingIn(failure, async () => {
    fill(failure);
    await action();
    dialog.close();
  });
  const buttons = el(
    "div.actions",
    button("Cancel", () => dialog.close(), { autofocus: destroys }),
    el(destroys ? "button.destructive" : "button.primary", verb),
  );
  const dialog = showDialog(title, form("", submit, body, failure, buttons));
}

export function information(title, ...body) {
  const close = button("Close", () => dialog.close(), { autofocus: true });
  const dialog = showDialog(title, ...body, el("div.actions", close));
}

function showDialog(title, ...content) {
  const returnFocus = bookmarkFocus();
  const onclose = () => {
    dialog.remove();
    returnFocus();
  };
  const dialog = el("dialog", { "aria-label": title, onclose }, el("h2", title), ...content);
  document.body.append(dialog);
  dialog.showModal();
  return dialog;
}
