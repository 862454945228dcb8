// The side panel: a passage within its document or conversation. Which one is open is part of the address.

import { forgetPassage } from "../keeping/forget.js";
import { amend, here, remember, sessionHref } from "../lib/address.js";
import { call } from "../lib/api.js";
import { button, el, fill } from "../lib/dom.js";
import { live } from "../lib/live.js";
import { copier } from "../lib/notices.js";
import { facts, sessionLink } from "../lib/parts.js";
import { dateOf, fileName, folderOf, KINDS, sessionName, titleOf } from "../lib/wording.js";
import { markButton, noteButton, resuming } from "../sessions/actions.js";
import { chipsOf } from "./chips.js";
import { NEIGHBOURS, passages } from "./passages.js";

const panel = document.getElementById("reader");
let [openId, content, opener] = [null, null, null];

document.addEventListener("forgotten", closeReader);

export function isOpen(id) {
  return id === openId;
}

/** `spans` are the places to mark. */
export function openReader(id, spans = [], { takesFocus = false } = {}) {
  if (!panel.contains(document.activeElement)) opener = document.activeElement;
  amend({ open: id }, { isStep: !openId });
  remember({ spans });
  return show(id, spans, takesFocus);
}

/** Says whether it was open. */
export function closeReader() {
  if (!openId) return false;
  const card = document.querySelector(".hit.opened .open");
  amend({ open: null });
  setOpen(null);
  (opener?.isConnected ? opener : (card ?? document.querySelector("main"))).focus({ preventScroll: true });
  return true;
}

/** Says whether it is open. */
export function focusReader() {
  (panel.querySelector(".passages") ?? panel).focus({ preventScroll: true });
  return Boolean(openId);
}

export function followAddress() {
  const { params, state } = here();
  if (!params.open) setOpen(null);
  else if (params.open !== openId) show(params.open, state.spans ?? [], false);
}

export async function refreshReader() {
  const before = panel.querySelector(".passages");
  await content?.refresh();
  if (panel.querySelector(".passages") !== before) scrollToTarget();
}

async function show(id, spans, takesFocus) {
  const shown = live(
    (signal) => load(id, signal),
    (data) => reading(data, spans),
  );
  shown.element.classList.add("reading");
  setOpen(id, shown);
  await shown.refresh();
  if (content !== shown) return;
  const close = button("✕", closeReader, { look: "quiet.close", "aria-label": "Close", title: "Close (Esc)" });
  fill(panel, close, shown.element).hidden = false;
  scrollToTarget();
  // In a narrow window it has taken the place of the view.
  if (takesFocus || !document.querySelector("main").checkVisibility({ visibilityProperty: true })) focusReader();
}

function scrollToTarget() {
  (panel.querySelector("mark") ?? panel.querySelector(".target"))?.scrollIntoView({ block: "center" });
}

function setOpen(id, shown = null) {
  [openId, content] = [id, shown];
  if (!id) fill(panel).hidden = true;
  for (const card of document.querySelectorAll(".hit")) card.classList.toggle("opened", card.dataset.key === id);
}

async function load(id, signal) {
  const hit = await call("/api/memory/show", { id, around: NEIGHBOURS + 1 }, signal);
  if (hit.kind !== "turn" || hit.provenance.space) return { hit };
  const { summary, turns } = await call("/api/sessions/transcript", { turn: id, limit: 1 }, signal);
  const { title, resume, project, status } = summary;
  return { hit, turn: turns[0], conversation: { title, resume, project, status } };
}

function reading({ hit, turn, conversation }, spans) {
  return [heading(hit, conversation), passages(hit, spans), tools(hit, turn, conversation)];
}

function heading(hit, conversation) {
  const where = hit.provenance;
  const title = conversation ? conversation.title || sessionName(where.session, where.harness) : titleOf(hit);
  const elsewhere = where.also.length > 0 && `also in ${where.also.map((place) => fileName(place.path)).join(", ")}`;
  const origin = hit.kind === "document" ? folderOf(where) : sessionLink(where, conversation && { turn: hit.id });
  return el(
    "header",
    el("h2", { title: where.path, dir: "auto" }, title),
    facts(el(`span.kind.${hit.kind}`, KINDS[hit.kind]), dateOf(hit), origin, elsewhere),
    el("p.chips", chipsOf(hit)),
    conversation && resuming(conversation),
  );
}

function tools(hit, turn, conversation) {
  const { path, space } = hit.provenance;
  return el(
    "footer",
    turn && el("a.button", { href: sessionHref(hit.provenance, { turn: hit.id }) }, "Read the session"),
    turn && [noteButton(turn, conversation), markButton(turn, conversation)],
    copier("Copy", turn?.text ?? hit.content),
    hit.kind === "document" && copier("Copy path", path),
    hit.kind !== "document" && !space && button("Forget…", () => forgetPassage(hit.id), { look: "quiet.risky" }),
  );
}
