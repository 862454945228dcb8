// One hit, or one source of an answer, as a card.

import { el, lengthOf, marked } from "./dom.js";
import { chip, facts, labels, prose } from "./parts.js";
import { isOpen, openReader } from "./reader.js";
import { dateOf, KINDS, titleOf, whereabouts } from "./wording.js";

// The card names the heading already.
const LEADING_HEADINGS = /^(#{1,6} .*\n\s*)+/;

/** `spans` are the places to mark in the whole passage, once it is opened. */
export function card(hit, { mark, spans, body }) {
  const open = () => openReader(hit.id, spans);
  const title = el("button.open", { type: "button", title: hit.provenance.path, onclick: open }, titleOf(hit));
  const onclick = ({ target }) => {
    if (target.closest("button, details") || !getSelection().isCollapsed) return;
    title.focus({ preventScroll: true });
    open();
  };
  const element = el(
    "article.hit",
    { "data-id": hit.id, onclick },
    el("header", el("span.rank", mark), el("h3", title), el("span.chips", chipsOf(hit))),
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
  const text = prose(hit.content_start > 0 && "… ", words || rest.length ? words : opening, rest, isCutAfter && " …");
  const spans = hit.highlights.map((span) => span.map((offset) => offset + hit.content_start));
  return card(hit, { mark, spans, body: [text, footer] });
}

function chipsOf(hit) {
  return [
    hit.pinned && chip("pinned"),
    hit.tags.slice(0, 3).map((tag) => chip(`#${tag}`)),
    hit.status && chip(hit.reason ? `${hit.status}: ${hit.reason}` : hit.status, "warning", "It no longer holds"),
    hit.stale && chip("stale", "warning", "The file has changed or gone since it was read"),
    hit.outdated_by && chip("may be outdated", "warning", "A later passage may overrule it"),
    hit.changed_since && chip("file changed since", "warning", hit.changed_since.map(({ path }) => path).join(", ")),
    labels(hit),
  ];
}
