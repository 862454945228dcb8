// One hit, or one source of an answer, as a card.

import { el, lengthOf, marked } from "../lib/dom.js";
import { facts, prose } from "../lib/parts.js";
import { dateOf, KINDS, titleOf, whereabouts } from "../lib/wording.js";
import { chipsOf } from "./chips.js";
import { isOpen, openReader } from "./reader.js";

// The card names the heading already.
const LEADING_HEADINGS = /^(#{1,6} .*\n\s*)+/;
const MOST_BEFORE_A_MARK = 60;

// An open reader follows the keys from hit to hit.
document.addEventListener("stepped", ({ detail: stop }) => {
  if (!document.getElementById("reader").hidden) stop?.dispatchEvent(new Event("follow"));
});

/** `spans` are the places to mark in the whole passage, once it is opened. */
export function card(hit, { mark, spans, body }) {
  // A click that a key made has no count. The keyboard then goes along to the reader.
  const open = (event) => openReader(hit.id, spans, { takesFocus: event?.detail === 0 });
  const attributes = { type: "button", title: hit.provenance.path, onclick: open, onfollow: () => open() };
  const title = el("button.open.stop", attributes, titleOf(hit));
  const onclick = ({ target }) => {
    if (target.closest("button, details") || !getSelection().isCollapsed) return;
    title.focus({ preventScroll: true });
    open();
  };
  const element = el(
    "article.hit",
    { "data-key": hit.id, onclick },
    el("header", el("span.rank", mark), el("h2", title), el("span.chips", chipsOf(hit))),
    facts(el(`span.kind.${hit.kind}`, KINDS[hit.kind]), dateOf(hit), whereabouts(hit)),
    body,
  );
  element.classList.toggle("opened", isOpen(hit.id));
  return element;
}

export function hitCard(hit, mark, footer) {
  const isCutAfter = hit.content_start + lengthOf(hit.content) < hit.content_length;
  const [opening, ...rest] = marked(hit.content, hit.highlights);
  const words = hit.type === "markdown" ? opening.replace(LEADING_HEADINGS, "") : opening;
  // A supporting hit gets two lines, which must not end before its match.
  const isLate = hit.supplementary && rest.length > 0 && lengthOf(words) > MOST_BEFORE_A_MARK;
  const lead = isLate
    ? Array.from(words)
        .slice(-MOST_BEFORE_A_MARK / 2)
        .join("")
        .replace(/^\S*\s/, "")
    : words;
  const isCutBefore = isLate || hit.content_start > 0;
  const text = prose(isCutBefore && "… ", lead || rest.length ? lead : opening, rest, isCutAfter && " …");
  const spans = hit.highlights.map((span) => span.map((offset) => offset + hit.content_start));
  return card(hit, { mark, spans, body: [text, footer] });
}
