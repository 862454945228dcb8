// The three tabs of the Memory view.

import { el } from "../lib/dom.js";
import { titled } from "../lib/parts.js";

const TABS = {
  memory: ["Standing memory", "Given whole to every session at its start. Keep it short."],
  notes: ["Notes", "Everything else worth keeping. Agents find notes by searching, and so do you."],
  history: ["History", "Every change to memory and to what you vouch for. Each can be undone."],
};

export function memoryTab(current, ...children) {
  const link = ([name, [title]]) => el("a", { href: `#${name}`, "aria-current": name === current && "page" }, title);
  const tabs = el("nav.tabs", { "aria-label": "Memory" }, Object.entries(TABS).map(link));
  return titled("Memory", TABS[current][1], tabs, ...children);
}
