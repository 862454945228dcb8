// The changes to memory, each with what it took out and put in.

import { change } from "./api.js";
import { button, el } from "./dom.js";
import { forgetPassage } from "./forget.js";
import { reporting, toast } from "./notices.js";
import { chip, facts, prose } from "./parts.js";
import { moment, sessionName } from "./wording.js";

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

export function toastWithUndo(message, number) {
  toast(message, { action: undoButton(number) });
}

export function historyList(changes) {
  if (changes.length === 0) return el("p.hint.card", "Each change to memory is listed here, and can be undone.");
  return el("ol.card.rows", changes.map(row));
}

function undoButton(number) {
  const undo = async () => {
    await change("/api/memory/undo", { change: number });
    toast(`Change ${number} is undone`);
  };
  return button("Undo", reporting(undo));
}

function row(entry) {
  const rule = entry.rule_ids && el("p.hint", `Proposed rule ${entry.rule_ids[0]}`);
  const title = entry.undoes ? `Undid change ${entry.undoes}` : `${ACTIONS[entry.action]} ${entry.source ?? entry.file}`;
  const author = entry.session ? sessionName(entry.session, entry.harness) : "you";
  const lines = [...differences(entry), rule].filter(Boolean);
  const tool = entry.undone_by ? chip("undone") : lines.length > 0 && undoButton(entry.id);
  return el(
    "li.change",
    el("header", el("h3", title), facts(`change ${entry.id}`, `by ${author}`, moment(entry.time)), tool),
    lines.length ? lines : el("p.hint", "What it changed has been forgotten."),
  );
}

/** A note that only holds an entry's words is not shown a second time. */
function differences({ removed, removed_ids: ids, added, notes_removed: notesRemoved, notes_added: notesAdded }) {
  const isNew = (note) => !removed.includes(note.text) && !added.includes(note.text);
  // To forget the old text of an edited note would take the new one with it.
  const idIfGone = ({ id }) => (notesAdded.some((note) => note.id === id) ? null : id);
  return [
    ...removed.map((text, at) => line("del", text, ids[at])),
    ...notesRemoved.filter(isNew).map((note) => line("del", note.text, idIfGone(note))),
    ...added.map((text) => line("ins", text)),
    ...notesAdded.filter(isNew).map((note) => line("ins", note.text)),
  ];
}

function line(tag, text, id = null) {
  const forget = id && button("Forget…", () => forgetPassage(id, text), { look: "quiet.risky" });
  return el(`${tag}.line`, prose(text), forget);
}
