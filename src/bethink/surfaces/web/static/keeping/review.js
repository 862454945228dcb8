// The Review view: proposed rules, what labelled sessions wrote, and vouches that came with an import.

import { openGiven } from "../finding/given.js";
import { call, change, complaint, Problem } from "../lib/api.js";
import { button, el, fill, select } from "../lib/dom.js";
import { live, portion } from "../lib/live.js";
import { confirmation, reporting, toast, toastWithUndo } from "../lib/notices.js";
import {
  causes,
  editor,
  empty,
  facts,
  field,
  flags,
  fold,
  longProse,
  prose,
  section,
  sessionLink,
  titled,
} from "../lib/parts.js";
import { counted, day, fileName, moment } from "../lib/wording.js";
import { forgetPassage } from "./forget.js";
import { warningBeforeTrusting } from "./saving.js";
import { previewVouch, vouchFor } from "./vouching.js";

const STEP = 10;
const RECOUNT_MILLISECONDS = 5000;
const GROUPS = {
  notes: [
    "Notes and entries",
    "Written after reading outside or secret text, or imported. No clean session is given them.",
    proposal,
  ],
  files: ["Files", "Written by such a session. They carry its labels until you approve them.", writtenFile],
  vouches: ["Imported vouches", "They count only once you accept them.", importedVouch],
  rules: [
    "Proposed rules",
    "Found in your own words. Accept one, and sessions are told it from the start.",
    proposedRule,
  ],
};

let recount = null;

/** Only a peek: what is fetched may never be looked at. To approve a note, the page sends the words that it showed. */
async function fetchWaiting(signal) {
  const review = await call("/api/memory/review", { peek: true }, signal);
  const count = Object.keys(GROUPS).reduce((sum, name) => sum + (review[name]?.length ?? 0), 0);
  fill(document.getElementById("waiting"), count).hidden = count === 0;
  return review;
}

export function countWaiting() {
  recount = null;
  return fetchWaiting().catch(complaint);
}

/** Each count has the daemon look for rules anew, which is too much work for every step of every agent. */
export function countWaitingSoon() {
  recount ??= setTimeout(countWaiting, RECOUNT_MILLISECONDS);
}

export function reviewView() {
  const names = Object.keys(GROUPS);
  const load = async (signal) => [await fetchWaiting(signal), names.map((name) => shown[name].size())];
  const list = live(load, draw);
  const shown = Object.fromEntries(names.map((name) => [name, portion(name, STEP, list.refresh)]));

  function draw([review]) {
    const waiting = names.filter((name) => review[name]?.length);
    if (waiting.length === 0) return empty("Nothing awaits your review", "Rules and doubtful notes will appear here.");
    return waiting.map((name) => {
      const [[title, about, card], items, size] = [GROUPS[name], review[name], shown[name].size()];
      return section(title, about, items.slice(0, size).map(card), shown[name].more(items.length > size));
    });
  }

  const key = (name) => el("kbd", name);
  const keys = el(
    "span.by-key",
    " Move with ",
    key("j"),
    " ",
    key("k"),
    ", accept with ",
    key("a"),
    ", dismiss with ",
    key("d"),
    ".",
  );
  return { element: titled("Review", ["What waits for your word.", keys], list.element), refresh: list.refresh };
}

function card(key, content, ...buttons) {
  return el("article.card.waiting.stop", { tabindex: 0, "data-key": key }, content, el("footer", buttons));
}

function accept(label, action) {
  return button(label, action, { look: "inviting", "aria-keyshortcuts": "a" });
}

/** It asks nothing first, since the history keeps it. */
function dismiss({ id }) {
  const action = async () => toastWithUndo("Dismissed", (await change("/api/memory/discard", { id })).id);
  return button("Dismiss", reporting(action), { "aria-keyshortcuts": "d" });
}

function proposedRule(rule) {
  const quote = (each) =>
    el("li", el("q", { dir: "auto" }, each.text), facts(day(each.created_at), sessionLink(each, { turn: each.id })));
  const [first, rest] = [rule.quotes.slice(0, 2), rule.quotes.slice(2)];
  const content = [
    el("h3", { dir: "auto" }, rule.text),
    facts(rule.reason, rule.project ? `for ${fileName(rule.project)}` : "for every project"),
    el("ul.quotes", first.map(quote)),
    rest.length > 0 &&
      fold(".plain", `quotes ${rule.id}`, `${counted(rest.length, "more quote")}`, el("ul.quotes", rest.map(quote))),
  ];
  return card(
    rule.id,
    content,
    accept("Accept…", () => promote(rule)),
    dismiss(rule),
  );
}

function proposal(note) {
  const title = note.file ? `Proposed for ${note.file}` : "An untrusted note";
  const content = [
    el("header", el("h3", title), el("span.chips", flags(note))),
    facts(sessionLink(note), moment(note.created_at), note.only_in && `for ${fileName(note.only_in)}`),
    el("blockquote", longProse(note.text)),
    causes("Why it waits", note.causes),
  ];
  const isPlainNote = note.untrusted && !note.file;
  return card(
    note.id,
    content,
    isPlainNote ? accept("Trust it…", () => trust(note)) : accept("Accept…", () => promote(note)),
    isPlainNote && button("Make it a rule…", () => promote(note)),
    dismiss(note),
    button("Forget…", () => forgetPassage(note.id), { look: "quiet.risky" }),
  );
}

function trust({ id, text }) {
  return previewVouch(`note:${id}`, (source) => vouchFor(source, text));
}

function writtenFile(file) {
  const content = [
    el("header", el("h3", fileName(file.path)), el("span.chips", flags(file))),
    facts(sessionLink(file), moment(file.written_at), el("code", file.path)),
    causes("Why it waits", file.causes),
  ];
  return card(
    file.path,
    content,
    accept("Approve…", () => approve(file)),
    button(
      "Read",
      reporting(() => read(file)),
    ),
  );
}

function importedVouch(vouch) {
  const content = [
    el("h3", el("bdi", vouch.source)),
    facts(`from ${vouch.imported_from}`),
    prose(`It ${vouch.meaning}.`),
  ];
  const promoting = async () => (await change("/api/memory/promote", { id: vouch.id })).id;
  return card(
    vouch.id,
    content,
    accept("Accept…", () => previewVouch(vouch.source, promoting)),
    dismiss(vouch),
  );
}

function promote(item) {
  const text = editor(item.text, "Entry");
  const file = select("File", [
    ["memory.md", "What an agent must know"],
    ["user.md", "Who you are"],
  ]);
  file.value = item.file ?? "memory.md";
  const action = async () => {
    const done = await change("/api/memory/promote", { id: item.id, file: file.value, text: text.value });
    toastWithUndo(`Added to ${done.file}`, done.id);
  };
  const about = el("p", "Sessions will be given these words at their start. Reword them if you like.");
  const body = [about, warningBeforeTrusting(item), text, field("Keep it under", file)];
  confirmation({ title: "Add to standing memory?", body, verb: "Accept", action });
}

async function read({ path }) {
  const { results } = await call("/api/page/preview", { query: fileName(path), path, limit: 1 });
  if (results.length === 0) throw new Problem("The index shows no passage of it: open the file in your editor");
  await openGiven(results[0]);
}

function approve({ path }) {
  const action = async () => {
    await change("/api/memory/approve", { path });
    toast("Approved");
  };
  const body = [el("p", el("code", path)), el("p", "Read it first: it loses the labels of the session that wrote it.")];
  confirmation({ title: "Trust this file?", body, verb: "Approve", action, destroys: true });
}
