// The side panel: a passage within its document or conversation.

import { call, latestOnly } from "./api.js";
import { button, el, fill, marked } from "./dom.js";
import { forgetPassage, forgetSession } from "./forget.js";
import { reporting, reportingIn, toast } from "./notices.js";
import { chip, facts, labels, prose } from "./parts.js";
import { dateOf, fileName, KINDS, moment, position, sessionName, speaker, titleOf } from "./wording.js";

const NEIGHBOURS = 4;
const FURTHER = 10;
const SHORTEST_OVERLAP = 12;

const panel = document.getElementById("reader");
const nextSignal = latestOnly();
let [openId, opener] = [null, null];

document.addEventListener("forgotten", closeReader);

export function isOpen(id) {
  return id === openId;
}

export async function openReader(id, spans = []) {
  const signal = nextSignal();
  if (!panel.contains(document.activeElement)) opener = document.activeElement;
  const content = el("div.reading");
  await reportingIn(content, async () => {
    fill(content, reading(await call("/api/memory/show", { id, around: NEIGHBOURS + 1 }, signal), spans));
  })();
  if (signal.aborted) return;
  setOpen(id);
  fill(panel, button("✕", closeReader, { look: "quiet.close", "aria-label": "Close", title: "Close (Esc)" }), content);
  (panel.querySelector("mark") ?? panel.querySelector(".target"))?.scrollIntoView({ block: "center" });
  // Beside the hits it leaves the keyboard with them. In a narrow window it has taken their place.
  if (!opener?.checkVisibility({ visibilityProperty: true })) panel.focus();
}

/** Says whether it was open. */
export function closeReader() {
  nextSignal();
  if (panel.hidden) return false;
  setOpen(null);
  fill(panel);
  opener?.focus();
  return true;
}

function setOpen(id) {
  openId = id;
  panel.hidden = !id;
  for (const card of document.querySelectorAll(".hit")) card.classList.toggle("opened", card.dataset.id === id);
}

function reading(hit, spans) {
  const text = el("div.passages", { tabindex: 0 });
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
    const goOn = (side, label) => mayGoOn[side] && button(label, reporting(() => extend(side)), { look: "wide" });
    return fill(text, goOn("before", "Earlier"), passages, goOn("after", "Later"));
  }

  for (const side of Object.keys(sides)) take(side, hit[side], NEIGHBOURS);
  return [heading(hit), draw(), tools(hit)];
}

function heading(hit) {
  const { session, harness, path, collection, also } = hit.provenance;
  const title = hit.kind === "turn" ? sessionName(session, harness) : titleOf(hit);
  const isNoteOfSession = hit.kind !== "turn" && session;
  const elsewhere = also.length > 0 && `also in ${also.map((place) => fileName(place.path)).join(", ")}`;
  return el(
    "header",
    el("h2", { title: path }, title),
    facts(
      el(`span.kind.${hit.kind}`, KINDS[hit.kind]),
      [dateOf(hit), collection, isNoteOfSession && sessionName(session, harness), elsewhere],
    ),
    el("p.chips", labels(hit), hit.stale && chip("the file has changed since it was read", "warning")),
  );
}

function passage(hit, content, previous, isTarget) {
  const { heading: title, role } = hit.provenance;
  const isTurn = hit.kind === "turn";
  const about = isTurn ? [el("b", speaker(hit)), moment(hit.created_at)] : [position(hit.provenance)];
  const isFlagged = isTurn && (hit.untrusted || hit.class === "secret");
  const element = el(
    "div.passage",
    { "data-role": role },
    title && title !== previous?.provenance.heading && !hit.content.includes(title) && el("h3", title),
    el("header", facts(about), isFlagged && el("span.chips", labels(hit))),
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

function tools(hit) {
  const { path, session, harness } = hit.provenance;
  const hasFile = hit.kind === "document" || hit.kind === "turn";
  const risky = { look: "quiet.risky" };
  return el(
    "footer",
    copier("Copy text", hit.content),
    hasFile && copier("Copy path", path),
    hit.kind !== "document" && button("Forget…", () => forgetPassage(hit.id, hit.content), risky),
    hit.kind === "turn" && button("Forget session…", () => forgetSession(session, harness), risky),
  );
}

function copier(label, text) {
  const copy = async () => {
    try {
      await navigator.clipboard.writeText(text);
      toast("Copied");
    } catch {
      toast("The browser keeps this page from the clipboard: select the text instead", { failed: true });
    }
  };
  return button(label, copy, { look: "quiet" });
}
