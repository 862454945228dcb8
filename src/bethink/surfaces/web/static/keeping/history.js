// The changes to memory, the latest first.

import { call } from "../lib/api.js";
import { el } from "../lib/dom.js";
import { live, portion } from "../lib/live.js";
import { hint } from "../lib/parts.js";
import { changeRow } from "./changes.js";
import { memoryTab } from "./frame.js";

const STEP = 30;

export function historyView() {
  const list = live((signal) => call("/api/memory/history", { limit: shown.size() }, signal), draw);
  const shown = portion("changes", STEP, list.refresh);

  function draw({ changes, truncated }) {
    if (changes.length === 0) return hint("Nothing has been changed yet");
    return [
      el(
        "ol.card.rows",
        changes.map((each) => changeRow(each)),
      ),
      shown.more(truncated, "Show older"),
    ];
  }

  return { element: memoryTab("history", list.element), refresh: list.refresh };
}
