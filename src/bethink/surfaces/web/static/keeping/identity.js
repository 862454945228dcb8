// Standing memory: the two identity files, how full each is, and their entries.

import { call, change } from "../lib/api.js";
import { el, fill, form } from "../lib/dom.js";
import { live } from "../lib/live.js";
import { reportingIn } from "../lib/notices.js";
import { gauge } from "../lib/parts.js";
import { entryRow } from "./entries.js";
import { memoryTab } from "./frame.js";
import { toastSaved } from "./saving.js";

const NEARLY_FULL = 0.85;

export function identityView() {
  const cards = [
    identityCard("memory", "What an agent must always know", "Deploys go out on Thursdays."),
    identityCard("user", "Who you are", "Prefers short answers, with the command first."),
  ];
  const element = memoryTab(
    "memory",
    el(
      "div.stack",
      cards.map((card) => card.element),
    ),
  );
  return { element, refresh: () => Promise.all(cards.map((card) => card.refresh())) };
}

function identityCard(file, about, example) {
  const name = `${file}.md`;
  const failure = el("div");
  const text = el("textarea", { rows: 1, required: true, placeholder: "Add an entry", "aria-label": `Add to ${name}` });
  const contents = live(async (signal) => (await call("/api/memory/identity", {}, signal))[file], draw);

  const add = reportingIn(failure, async () => {
    const sent = text.value;
    const saved = await change("/api/memory/add", { file, text: sent });
    if (text.value === sent) text.value = "";
    fill(failure);
    toastSaved(`Added to ${name}`, saved);
  });

  function draw({ entries, only_in: projects, characters, limit }) {
    const rows = entries.map((words, at) => entryRow(name, words, projects?.[at]));
    return [
      el(
        "div.level",
        gauge(characters / limit, `How full ${name} is`, characters >= NEARLY_FULL * limit ? "full" : "plain"),
        el("span", `${characters.toLocaleString()} of ${limit.toLocaleString()} characters`),
      ),
      el("ul.entries", rows.length ? rows : el("li.hint", `Nothing yet. For example: “${example}”`)),
    ];
  }

  const adding = form("", add, el("div.entering", text, el("button", "Add")), failure);
  const header = el("header", el("h2", about), el("code.about", name));
  const element = el("article.card.standing", { "aria-label": name }, header, contents.element, adding);
  return { element, refresh: contents.refresh };
}
