// The keyboard. A `.stop` is where j and k halt, and a button within it names its own key in `aria-keyshortcuts`.

import { closeReader, focusReader } from "./finding/reader.js";
import { announce, el } from "./lib/dom.js";
import { information } from "./lib/notices.js";

const STEPS = { ArrowDown: 1, j: 1, ArrowUp: -1, k: -1 };
const HELP = [
  [["/"], "Search"],
  [["1", "9"], "The views, in the order of the header"],
  [["↓", "↑", "j", "k"], "Next and previous item"],
  [["Enter"], "Open it"],
  [["r"], "Go to the open passage"],
  [["a", "d"], "In Review: accept or dismiss it"],
  [["w", "n"], "In a session: mark the turn as wrong, or keep it as a note"],
  [["u"], "Undo, while the message offers it"],
  [["Esc"], "Close the passage, or leave the field"],
  [["Ctrl", "Enter"], "Save what you are writing"],
  [["?"], "This list"],
];

export function showKeys() {
  const shown = (keys) => keys.map((key, at) => [at > 0 && key === "9" && "to", el("kbd", key)]);
  information(
    "Keys",
    el(
      "dl.keys",
      HELP.map(([keys, meaning]) => [el("dt", shown(keys)), el("dd", meaning)]),
    ),
  );
}

export function listenForKeys(goTo) {
  addEventListener("keydown", (event) => {
    if (event.ctrlKey || event.metaKey || event.altKey || event.isComposing) return;
    if (!document.querySelector("dialog[open]") && handle(event, goTo)) event.preventDefault();
  });
}

function handle({ key, target, repeat }, goTo) {
  if (key === "Escape") {
    if (!closeReader()) document.querySelector("main").focus({ preventScroll: true });
    return true;
  }
  if (target.matches("input, textarea, select")) return key === "ArrowDown" && target.matches(".query") && step(1);
  // Where there is text to read, the arrows scroll it.
  if (key in STEPS)
    return !(key.startsWith("Arrow") && target.closest("#reader, main:has(.turns)")) && step(STEPS[key]);
  if (key === "r") return focusReader();
  const view = key === "/" ? "search" : /^\d$/.test(key) && document.querySelectorAll(".top a")[key - 1]?.hash.slice(1);
  const own = /^[a-z]$/.test(key) && !repeat && buttonFor(key, target);
  if (key === "?") showKeys();
  else if (view) goTo(view);
  else if (own) own.click();
  return Boolean(key === "?" || view || own);
}

function buttonFor(key, target) {
  if (key === "u") return document.querySelector(".toast button");
  const stop = target.closest(".stop");
  const item = stop?.matches(".aside[open] > summary") ? stop.parentElement : stop;
  return item?.querySelector(`[aria-keyshortcuts="${key}"]`);
}

function step(direction) {
  const stops = [...document.querySelectorAll("main :is(.query, .stop)")].filter((each) => each.checkVisibility());
  if (!stops.some((each) => each.matches(".stop"))) return false;
  const active = document.activeElement;
  const at = stops.indexOf(active.closest(".query, .stop") ?? active.closest(".hit")?.querySelector(".stop"));
  const from = at >= 0 ? at : stops.indexOf(document.querySelector(".hit.opened .stop"));
  const firstInSight = () => stops.find((each) => each.matches(".stop") && each.getBoundingClientRect().bottom > 100);
  const next = from < 0 ? firstInSight() : stops[Math.min(Math.max(from + direction, 0), stops.length - 1)];
  next?.focus({ preventScroll: true });
  (next?.closest(".hit") ?? next)?.scrollIntoView({ block: "nearest" });
  announce("stepped", next);
  return true;
}
