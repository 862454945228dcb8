// The keyboard.

import { el } from "./dom.js";
import { information } from "./notices.js";
import { closeReader } from "./reader.js";

const VIEWS = { "/": "search", 1: "search", 2: "ask", 3: "memory", 4: "activity" };
const STEPS = { ArrowDown: 1, j: 1, ArrowUp: -1, k: -1 };
const HELP = [
  [["/"], "Search"],
  [["1", "2", "3", "4"], "Search, Ask, Memory, Activity"],
  [["↓", "↑", "j", "k"], "Next and previous hit or source"],
  [["Enter"], "Open it"],
  [["Esc"], "Close the passage, or leave the field"],
  [["Ctrl", "Enter"], "Save what you are writing"],
  [["?"], "This list"],
];

export function showKeys() {
  const rows = HELP.map(([keys, meaning]) => [el("dt", keys.map((key) => el("kbd", key))), el("dd", meaning)]);
  information("Keys", el("dl.keys", rows));
}

export function listenForKeys(navigate) {
  addEventListener("keydown", (event) => {
    if (event.ctrlKey || event.metaKey || event.altKey || event.isComposing) return;
    if (!document.querySelector("dialog") && handle(event, navigate)) event.preventDefault();
  });
}

function handle({ key, target }, navigate) {
  if (key === "Escape") {
    if (!closeReader()) document.querySelector("main").focus({ preventScroll: true });
    return true;
  }
  if (target.matches("input, textarea, select")) return key === "ArrowDown" && target.matches(".query") && step(1);
  if (key in STEPS) return !(key.startsWith("Arrow") && target.closest("#reader")) && step(STEPS[key]);
  if (key === "?") showKeys();
  else if (key in VIEWS) navigate(VIEWS[key]);
  return key === "?" || key in VIEWS;
}

/** Moves among the query and its hits. An open reader follows along. */
function step(direction) {
  const stops = [...document.querySelectorAll("main .query, main .hit .open")];
  if (stops.length < 2) return false;
  const at = stops.indexOf(document.activeElement);
  const from = at >= 0 ? at : Math.max(0, stops.indexOf(document.querySelector(".hit.opened .open")));
  const next = stops[Math.min(Math.max(from + direction, 0), stops.length - 1)];
  next.focus({ preventScroll: true });
  (next.closest(".hit") ?? next).scrollIntoView({ block: "nearest" });
  if (next.matches(".open") && !document.getElementById("reader").hidden) next.click();
  return true;
}
