// One change to memory, with what it took out and put in.

import { button, el } from "../lib/dom.js";
import { undoButton } from "../lib/notices.js";
import { chip, facts, longProse, sessionLink } from "../lib/parts.js";
import { moment } from "../lib/wording.js";
import { unmarked } from "./entries.js";
import { forgetPassage } from "./forget.js";

const ACTIONS = {
  add: "Added to",
  replace: "Replaced in",
  remove: "Removed from",
  consolidate: "Consolidated",
  update: "Updated a note in",
  supersede: "Superseded a note in",
  retire: "Retired a note in",
  promote: "Promoted to",
  discard: "Discarded from",
  edit: "Edited",
  vouch: "Vouched for",
  withdraw: "Withdrew the vouch for",
};

export function changeRow(entry, { isReadOnly = false } = {}) {
  const lines = differences(entry, isReadOnly);
  const isReordering = entry.reordered && lines.length === 0;
  const what = `${isReordering ? "Reordered" : (ACTIONS[entry.action] ?? "Changed")} ${entry.source ?? entry.file}`;
  const isDismissal = entry.rule_ids && entry.action === "discard";
  const title = entry.undoes ? `Undid change ${entry.undoes}` : isDismissal ? "Dismissed a proposed rule" : what;
  const isForgotten = !(lines.length || entry.reordered || entry.rule_ids || entry.source);
  const isAnothers = entry.imported_from && entry.file !== "notes.md";
  const tool = entry.undone_by ? chip("undone") : !(isForgotten || isAnothers || isReadOnly) && undoButton(entry.id);
  const author = entry.imported_from ? `imported from ${entry.imported_from}` : sessionLink(entry) || "by you";
  return el(
    "li.change",
    { "data-key": entry.id },
    el("header", el("h2", title), facts(`change ${entry.id}`, author, moment(entry.time)), tool),
    lines,
    entry.reordered &&
      el(
        "ol.order",
        entry.after.map((text) => el("li", text)),
      ),
    isForgotten && el("p.hint", "What it changed has been forgotten."),
  );
}

/** A note that only holds an entry's words is not shown a second time, nor one that only got another status. */
function differences(entry, isReadOnly) {
  const { removed, removed_ids: ids, added, notes_removed: notesRemoved, notes_added: notesAdded } = entry;
  const words = [...removed, ...added].flatMap((text) => [text, unmarked(text)[0]]);
  const isNew = (note) => !words.includes(note.text);
  const twinIn = (notes, note) => notes.find(({ id, text }) => id === note.id && text === note.text);
  const isRestated = (note) => twinIn(notesAdded, note)?.status === "current";
  const isOutdated = (note) => twinIn(notesRemoved, note) && note.status !== "current";
  // To forget the old text of an edited note would take the new one with it.
  const idIfGone = ({ id }) => (notesAdded.some((note) => note.id === id) ? null : id);
  const line = (tag, [text, place], id = null) => {
    const forget = id && !isReadOnly && button("Forget…", () => forgetPassage(id), { look: "quiet.risky" });
    return el(`${tag}.line`, longProse(text), place, forget);
  };
  return [
    ...removed.map((text, at) => line("del", unmarked(text), ids[at])),
    ...notesRemoved
      .filter((note) => isNew(note) && !isRestated(note))
      .map((note) => line("del", [note.text], idIfGone(note))),
    ...added.map((text) => line("ins", unmarked(text))),
    ...notesAdded.filter((note) => isNew(note) && !isOutdated(note)).map((note) => line("ins", [note.text])),
  ];
}
