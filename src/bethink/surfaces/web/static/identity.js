// One identity file: how full it is, and its entries to add, edit and remove.

import { change } from "./api.js";
import { button, el, fill, form } from "./dom.js";
import { toastWithUndo } from "./history.js";
import { confirmation, reportingIn } from "./notices.js";
import { gauge, prose } from "./parts.js";

const NEARLY_FULL = 0.85;

export function identityCard(file, about, example) {
  const name = `${file}.md`;
  const [level, entries, failure] = [el("div.level"), el("ul.entries"), el("div")];
  const text = el("textarea", { rows: 1, required: true, placeholder: "Add an entry", "aria-label": `Add to ${name}` });

  const add = reportingIn(failure, async () => {
    const saved = await change("/api/memory/add", { file, text: text.value });
    text.value = "";
    fill(failure);
    toastWithUndo(saved.text, saved.change);
  });

  function edit(old) {
    const input = editor(old);
    const action = async () => {
      if (input.value === old) return;
      const saved = await change("/api/memory/replace", { file, old, new: input.value });
      toastWithUndo(saved.text, saved.change);
    };
    confirmation({ title: `Edit an entry of ${name}`, body: input, verb: "Save", action });
  }

  function remove(old) {
    const action = async () => {
      const saved = await change("/api/memory/remove", { file, old });
      toastWithUndo(saved.text, saved.change);
    };
    const body = [el("blockquote", prose(old)), el("p", "It moves to notes.md, where a search still finds it.")];
    confirmation({ title: `Remove this from ${name}?`, body, verb: "Remove", action, destroys: true });
  }

  function entry(words) {
    const quiet = { look: "quiet" };
    const tools = [button("Edit", () => edit(words), quiet), button("Remove", () => remove(words), quiet)];
    return el("li", prose(words), el("span.tools", tools));
  }

  function show({ entries: texts, only_in: projects, characters, limit }) {
    // As in the file, where the marker can be edited too.
    const all = texts.map((words, at) => (projects?.[at] ? `[only in ${projects[at]}] ${words}` : words));
    fill(
      level,
      gauge(characters / limit, `How full ${name} is`, characters >= NEARLY_FULL * limit ? "full" : "plain"),
      el("span", `${characters.toLocaleString()} of ${limit.toLocaleString()} characters`),
    );
    fill(entries, all.length ? all.map(entry) : el("li.hint", `Nothing yet. For example: “${example}”`));
  }

  const adding = form("", add, el("div.entering", text, el("button", "Add")), failure);
  const header = el("header", el("h3", name), el("span.about", about));
  return { element: el("article.card.identity", { "aria-label": name }, header, level, entries, adding), show };
}

export function editor(text) {
  const input = el("textarea", { rows: 4, required: true, dir: "auto", "aria-label": "Entry" });
  input.value = text;
  return input;
}
