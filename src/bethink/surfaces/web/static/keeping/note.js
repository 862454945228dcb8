// One note as a card, and the dialogs that write, edit, supersede and retire it.

import { call, change, Problem } from "../lib/api.js";
import { button, el, fill } from "../lib/dom.js";
import { confirmation, information, reporting, toastWithUndo } from "../lib/notices.js";
import { checkbox, chip, editor, facts, flags, isUntouched, longProse, prose, sessionLink } from "../lib/parts.js";
import { fileName, moment } from "../lib/wording.js";
import { changeRow } from "./changes.js";
import { forgetPassage } from "./forget.js";
import { toastSaved, warningBeforeTrusting } from "./saving.js";

export const PIN = ["Pin", "Put it in every briefing"];

export function noteCard(note) {
  const quiet = { look: "quiet" };
  const isCurrent = note.status === "current";
  const chips = [
    !isCurrent && chip(note.status, "warning", "It no longer holds"),
    note.pinned && chip("pinned", "active", PIN[1]),
    note.tags.map((tag) => chip(`#${tag}`)),
    flags(note),
  ];
  return el(
    isCurrent ? "article.card.memo.stop" : "article.card.memo.stop.past",
    { tabindex: 0, "data-key": note.id },
    longProse(note.text),
    el(
      "footer",
      facts(moment(note.created_at), sessionLink(note) || "by you", note.only_in && fileName(note.only_in)),
      el("span.chips", chips),
      el(
        "span.tools",
        isCurrent && button("Edit", () => edit(note), quiet),
        isCurrent && button("Supersede", () => supersede(note), { ...quiet, title: "Replace it with a newer note" }),
        isCurrent &&
          button(
            "Retire",
            reporting(() => retire(note)),
            { ...quiet, title: "Say that it no longer holds" },
          ),
        button(
          "History",
          reporting(() => showHistory(note)),
          quiet,
        ),
        button("Forget…", () => forgetPassage(note.id), { look: "quiet.risky" }),
      ),
    ),
  );
}

export function writeNote({ key, name }) {
  const [text, [pinned, pinLabel]] = [editor("", "Note"), checkbox(...PIN)];
  const action = async () => {
    const note = { content: text.value, project: key, pinned: pinned.checked };
    toastSaved("Note saved", await change("/api/memory/remember", note));
  };
  const body = [el("p", "It belongs to ", el("b", name), " alone."), text, pinLabel];
  confirmation({ title: "Write a note", body, verb: "Save note", action });
}

/** Words that were put there meanwhile are shown before they are overwritten. */
function edit(note) {
  const [text, meanwhile] = [editor(note.text, "Note"), el("div")];
  let known = note.text;
  const action = async () => {
    const { content } = await call("/api/memory/show", { id: note.id, around: 0 });
    if (known !== (known = content)) {
      fill(meanwhile, el("p.hint", "It now reads:"), el("blockquote", prose(content)));
      throw new Problem("This note was changed elsewhere. Save again to replace it with your words");
    }
    if (isUntouched(text, content)) return;
    toastSaved("Saved", await change("/api/memory/update-note", { id: note.id, text: text.value }));
  };
  confirmation({ title: "Edit this note", body: [text, meanwhile], verb: "Save", action });
}

function supersede(note) {
  const text = editor("", "What holds now");
  const action = async () => {
    const kept = { project: note.only_in ?? "all", tags: note.tags, pinned: note.pinned, supersedes: note.id };
    toastSaved("Superseded", await change("/api/memory/remember", { content: text.value, ...kept }));
  };
  const about = el("p", "Write what holds now. The old note stays as history, and is no longer given to sessions.");
  const secrecy = warningBeforeTrusting({ class: note.class });
  confirmation({
    title: "Supersede this note",
    body: [about, secrecy, text, el("blockquote", prose(note.text))],
    verb: "Supersede",
    action,
  });
}

async function retire({ id }) {
  toastWithUndo("Retired: no session will be given it", (await change("/api/memory/retire-note", { id })).change);
}

async function showHistory(note) {
  const { changes } = await call("/api/memory/note-history", { id: note.id });
  const written = el("li", facts(el("b", "Written"), moment(note.created_at)));
  const rows = changes.map((each) => changeRow(each, { isReadOnly: true }));
  information(
    "History of this note",
    el("ol.listed", { tabindex: 0 }, rows, changes.at(-1)?.action !== "supersede" && written),
  );
}
