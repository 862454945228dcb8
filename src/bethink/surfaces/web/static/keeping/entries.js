// One entry of an identity file, and the dialogs that add, edit and remove it.

import { call, change, Outage, Problem } from "../lib/api.js";
import { button, el, fill } from "../lib/dom.js";
import { confirmation, toastWithUndo } from "../lib/notices.js";
import { chip, editor, isUntouched, prose } from "../lib/parts.js";
import { fileName } from "../lib/wording.js";
import { toastSaved } from "./saving.js";

const CHANGES_SEARCHED = 200;
const MARKER = /^\[only in ([^\]\n]+)\]\s+/;

/** As it stands in its file. */
function written(text, project) {
  return project ? `[only in ${project.replace(/[%\]\n]|\s$/g, encodeURIComponent)}] ${text}` : text;
}

/** The words of an entry as it is written, and a chip for its project if it has one. */
export function unmarked(entry) {
  const project = MARKER.exec(entry)?.[1].replace(/%(25|5D|0A|20)/g, decodeURIComponent);
  return [entry.replace(MARKER, ""), project && projectChip(project)];
}

function projectChip(project) {
  return chip(fileName(project), "active", `Only in ${project}`);
}

export function entryRow(file, text, project, everywhere = null) {
  const entry = written(text, project);
  const place = project ? projectChip(project) : everywhere && chip(everywhere);
  const quiet = { look: "quiet" };
  const tools = [button("Edit", () => edit(file, entry), quiet), button("Remove", () => remove(file, entry), quiet)];
  return el("li", { "data-key": `${file} ${entry}` }, prose(text), place, el("span.tools", tools));
}

export function addEntry({ key, name }) {
  const text = editor("", "Entry");
  const action = async () => {
    toastSaved("Rule added", await change("/api/memory/add", { file: "memory", text: text.value, project: key }));
  };
  const about = el("p", "Every session in ", el("b", name), " will be given these words.");
  confirmation({ title: "Add a rule", body: [about, text], verb: "Add", action });
}

/** If the entry changes elsewhere, the dialog shows what became of it, and a second Save goes on from that. */
function edit(file, original) {
  const [input, meanwhile] = [editor(original, "Entry"), el("div")];
  let old = original;

  async function action() {
    if (old !== null && isUntouched(input, old)) return;
    const [verb, words] = old === null ? ["add", { text: input.value }] : ["replace", { old, new: input.value }];
    try {
      toastSaved("Saved", await change(`/api/memory/${verb}`, { file, ...words }));
    } catch (error) {
      if (!(error instanceof Problem) || error instanceof Outage || old === null) throw error;
      const now = await successorOf(file, old);
      if (now === old) throw error;
      old = now;
      fill(meanwhile, now && [el("p.hint", "It now reads:"), el("blockquote", prose(now))]);
      const way = now ? "changed elsewhere. Save again to replace it with" : "removed elsewhere. Save again to add";
      throw new Problem(`This entry was ${way} your words`);
    }
  }

  confirmation({ title: `Edit an entry of ${file}`, body: [input, meanwhile], verb: "Save", action });
}

/** The entry itself, or the one that replaced it, or null. */
async function successorOf(file, entry) {
  const [identity, { changes }] = await Promise.all([
    call("/api/memory/identity"),
    call("/api/memory/history", { file, limit: CHANGES_SEARCHED }),
  ]);
  const { entries, only_in: projects } = Object.values(identity).find((each) => each.name === file);
  const present = entries.map((text, at) => written(text, projects?.[at]));
  if (present.includes(entry)) return entry;
  let latest = entry;
  for (const { removed, added } of changes.toReversed()) {
    if (removed.includes(latest)) latest = removed.length === 1 && added.length === 1 ? added[0] : null;
  }
  return present.includes(latest) ? latest : null;
}

function remove(file, old) {
  const action = async () => toastWithUndo("Removed", (await change("/api/memory/remove", { file, old })).change);
  const quote = el("blockquote", { tabindex: 0 }, prose(unmarked(old)[0]));
  const body = [quote, el("p", "It moves to notes.md, where a search still finds it.")];
  confirmation({ title: `Remove this from ${file}?`, body, verb: "Remove", action, destroys: true });
}
