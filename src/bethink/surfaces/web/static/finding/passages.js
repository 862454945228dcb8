// A passage between its neighbours, with more of them on demand.

import { call } from "../lib/api.js";
import { button, el, fill, marked } from "../lib/dom.js";
import { reporting } from "../lib/notices.js";
import { facts, flags, prose } from "../lib/parts.js";
import { moment, position, speaker } from "../lib/wording.js";

export const NEIGHBOURS = 4;
const FURTHER = 10;
const SHORTEST_OVERLAP = 12;

export function passages(hit, spans) {
  const text = el("div.passages", { tabindex: 0, role: "group", "aria-label": "Text" });
  const [sides, mayGoOn] = [{ before: [], after: [] }, {}];

  // One passage more is fetched than is shown, which tells whether there is more.
  function take(side, more, count) {
    if (side === "before") sides.before.unshift(...more.slice(-count));
    else sides.after.push(...more.slice(0, count));
    mayGoOn[side] = more.length > count;
  }

  async function extend(side) {
    const edge = side === "before" ? sides.before[0] : sides.after.at(-1);
    take(side, (await call("/api/memory/show", { id: edge.id, around: FURTHER + 1 }))[side], FURTHER);
    const heightBelow = text.scrollHeight - text.scrollTop;
    draw().focus({ preventScroll: true });
    if (side === "before") text.scrollTop = text.scrollHeight - heightBelow;
  }

  function draw() {
    const all = [...sides.before, hit, ...sides.after];
    const texts = withoutOverlaps(all, hit);
    const passages = all.map((each, at) =>
      passage(each, each === hit ? marked(hit.content, spans) : texts[at], all[at - 1], each === hit),
    );
    const goOn = (side, label) =>
      mayGoOn[side] &&
      button(
        label,
        reporting(() => extend(side)),
        { look: "wide" },
      );
    return fill(text, goOn("before", "Earlier"), passages, goOn("after", "Later"));
  }

  for (const side of Object.keys(sides)) take(side, hit[side], NEIGHBOURS);
  return draw();
}

function passage(hit, content, previous, isTarget) {
  const { heading: title, role } = hit.provenance;
  const isTurn = hit.kind === "turn";
  const about = isTurn ? [el("b", speaker(role, hit.who)), moment(hit.created_at)] : [position(hit.provenance)];
  const element = el(
    "div.passage",
    { "data-role": role },
    title && title !== previous?.provenance.heading && !hit.content.includes(title) && el("h3", title),
    el("header", facts(about), isTurn && el("span.chips", flags(hit))),
    prose(content),
  );
  element.classList.toggle("target", isTarget);
  return element;
}

/** Neighbouring passages of a document share a sentence or two. It is shown once, and the target stays whole. */
function withoutOverlaps(hits, target) {
  const texts = hits.map((hit) => hit.content);
  for (let at = 1; target.kind === "document" && at < hits.length; at++) {
    const [earlier, later] = [texts[at - 1], texts[at]];
    let shared = Math.min(earlier.length, later.length) - 1;
    while (shared >= SHORTEST_OVERLAP && !earlier.endsWith(later.slice(0, shared))) shared--;
    if (shared < SHORTEST_OVERLAP) continue;
    if (hits[at] === target) texts[at - 1] = earlier.slice(0, -shared).trimEnd();
    else texts[at] = later.slice(shared).trimStart();
  }
  return texts;
}
