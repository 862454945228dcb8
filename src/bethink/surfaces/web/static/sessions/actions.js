// What the owner can do with a turn or a session: mark it, keep it as a note, resume it.

import { toastSaved, warningBeforeTrusting } from "../keeping/saving.js";
import { change } from "../lib/api.js";
import { button, el, select } from "../lib/dom.js";
import { confirmation, copier, reporting, toast } from "../lib/notices.js";
import { chip, editor, field } from "../lib/parts.js";

const VERDICTS = [
  ["wrong", "Wrong"],
  ["abandoned", "Abandoned"],
];

export function verdict({ status, reason }) {
  return status && chip(reason ? `${status}: ${reason}` : status, "warning", reason);
}

export function resuming({ resume }) {
  return resume && el("p.resume", el("span", "Resume"), el("code.whole", resume), copier("Copy", resume));
}

/** A mark on the whole session shows on its turns too, and is taken off there. */
export function markButton(turn, summary) {
  const how = { look: "quiet", "aria-keyshortcuts": "w" };
  if (!turn.status) return button("Mark wrong…", () => mark("turn", { id: turn.id }), how);
  return !summary?.status && button("Unmark", () => unmark({ id: turn.id }), how);
}

export function markSessionButton({ session, harness, status }) {
  const target = { id: session, harness };
  if (status) return button("Unmark", () => unmark(target));
  return button("Mark session…", () => mark("session", target));
}

export function noteButton(turn, summary) {
  return button("Keep as note…", () => keep(turn, summary), { look: "quiet", "aria-keyshortcuts": "n" });
}

function mark(noun, target) {
  const status = select("Mark it as", VERDICTS);
  const reason = el("input", { required: true, maxlength: 500, dir: "auto", placeholder: "What is true instead?" });
  const action = async () => {
    await change("/api/memory/mark", { ...target, status: status.value, reason: reason.value });
    toast(`Marked as ${status.value}`, { action: button("Undo", () => unmark(target)) });
  };
  const about = el("p", "No session will be given it unasked. A search ranks it lower, and shows your reason with it.");
  const body = [about, field("Reason", reason), field("Mark it as", status)];
  confirmation({ title: `Mark this ${noun}`, body, verb: "Mark", action });
}

function unmark(target) {
  return reporting(async () => {
    await change("/api/memory/unmark", target);
    toast("The mark is taken off");
  })();
}

function keep(turn, summary) {
  const text = editor(turn.text, "Note");
  const places = [...(summary?.project ? [[summary.project, "This project"]] : []), ["all", "Every project"]];
  const project = select("For", places);
  const action = async () => {
    toastSaved("Note saved", await change("/api/memory/remember", { content: text.value, project: project.value }));
  };
  const body = [warningBeforeTrusting(turn), text, field("For", project)];
  confirmation({ title: "Keep as a note", body, verb: "Save note", action });
}
