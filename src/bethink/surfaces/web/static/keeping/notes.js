// The notes, the latest first, under a field for a new one.

import { amend, here } from "../lib/address.js";
import { call, change } from "../lib/api.js";
import { el, fill, form } from "../lib/dom.js";
import { live, portion } from "../lib/live.js";
import { reportingIn } from "../lib/notices.js";
import { checkbox, hint } from "../lib/parts.js";
import { memoryTab } from "./frame.js";
import { noteCard, PIN } from "./note.js";
import { toastSaved } from "./saving.js";

const STEP = 30;

export function notesView() {
  const [past, pastLabel] = checkbox("Also show superseded and retired notes");
  const list = live(
    (signal) => call("/api/memory/notes", { limit: shown.size(), history: past.checked }, signal),
    draw,
  );
  const shown = portion("notes", STEP, list.refresh);
  past.addEventListener("change", () => {
    amend({ past: past.checked ? "yes" : null });
    list.refresh();
  });

  function draw({ notes, truncated }) {
    if (notes.length === 0) return hint("No note yet. Write one above, or tell an agent to remember something");
    return [el("div.stack", notes.map(noteCard)), shown.more(truncated, "Show older")];
  }

  const element = memoryTab("notes", noteForm(), el("div.toolbar", pastLabel), list.element);
  return { element, enter: () => (past.checked = Boolean(here().params.past)), refresh: list.refresh };
}

function noteForm() {
  const text = el("textarea", { rows: 1, required: true, placeholder: "Write a note", "aria-label": "New note" });
  const [[pinned, pinLabel], failure] = [checkbox(...PIN), el("div")];
  const save = reportingIn(failure, async () => {
    const content = text.value;
    const saved = await change("/api/memory/remember", { content, pinned: pinned.checked });
    if (text.value === content) element.reset();
    fill(failure);
    toastSaved("Note saved", saved);
  });
  const element = form("", save, el("div.entering", text, pinLabel, el("button.primary", "Save note")), failure);
  return element;
}
