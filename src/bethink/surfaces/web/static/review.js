// What awaits the owner: adds that became notes, files that labelled sessions wrote, and proposed rules.

import { change } from "./api.js";
import { button, el, revealed, select } from "./dom.js";
import { forgetPassage } from "./forget.js";
import { toastWithUndo } from "./history.js";
import { editor } from "./identity.js";
import { confirmation, reporting, toast } from "./notices.js";
import { causes, facts, field, labels, prose } from "./parts.js";
import { fileName, moment, sessionName } from "./wording.js";

export function reviewList({ notes, files, rules }) {
  if (notes.length + files.length + rules.length === 0) return el("p.hint.card", "Nothing awaits your review.");
  return [notes.map(proposal), files.map(writtenFile), rules.map(proposedRule)];
}

function proposedRule(rule) {
  const dismiss = async () => toastWithUndo("Dismissed", (await change("/api/memory/discard", { id: rule.id })).id);
  const quote = ({ text, session, harness, created_at: time }) =>
    el("li", prose(text), facts(sessionName(session, harness), moment(time)));
  return el(
    "article.card.waiting",
    el("header", el("h3", "Proposed rule")),
    facts(rule.reason, rule.project),
    el("blockquote", prose(rule.text)),
    el("details", el("summary", "Your words"), el("ul", rule.quotes.map(quote))),
    el("footer", button("Promote…", () => promote({ ...rule, file: "memory.md" })), button("Dismiss", reporting(dismiss))),
  );
}

function proposal(note) {
  return waiting(
    note,
    [note.file ? `Proposed for ${note.file}` : "An untrusted note", note.created_at],
    el("blockquote", prose(note.text)),
    button("Promote…", () => promote(note)),
    button("Discard…", () => discard(note)),
    button("Forget…", () => forgetPassage(note.id, note.text), { look: "quiet.risky" }),
  );
}

function writtenFile(file) {
  const path = el("p", el("code", file.path));
  const approval = button("Approve…", () => approve(file));
  return waiting(file, [`Wrote ${fileName(file.path)}`, file.written_at], path, approval);
}

function waiting(item, [title, time], content, ...buttons) {
  return el(
    "article.card.waiting",
    el("header", el("h3", title), el("span.chips", labels(item))),
    facts(item.session && sessionName(item.session, item.harness), moment(time)),
    content,
    causes("What labelled the session", item.causes),
    el("footer", buttons),
  );
}

function promote(note) {
  const text = editor(revealed(note.text)); // What is promoted is what the owner saw.
  const file = select("File", [["memory.md", "memory.md"], ["user.md", "user.md"]]);
  file.value = note.file ?? "memory.md";
  const action = async () => {
    const done = await change("/api/memory/promote", { id: note.id, file: file.value, text: text.value });
    toastWithUndo(`Promoted to ${done.file}`, done.id);
  };
  const warning = el("p", "Every session will be given these words, and will trust them. Reword them if you like.");
  confirmation({ title: "Promote to identity?", body: [warning, text, field("File", file)], verb: "Promote", action });
}

function discard(note) {
  const action = async () => toastWithUndo("Discarded", (await change("/api/memory/discard", { id: note.id })).id);
  const body = [el("blockquote", prose(note.text)), el("p", "It leaves notes.md and recall, but not the history.")];
  confirmation({ title: "Discard this note?", body, verb: "Discard", action, destroys: true });
}

function approve({ path }) {
  const action = async () => {
    await change("/api/memory/approve", { path });
    toast("Approved");
  };
  const body = [el("p", el("code", path)), el("p", "Read it first: it loses the labels of the session that wrote it.")];
  confirmation({ title: "Trust this file?", body, verb: "Approve", action, destroys: true });
}
