// One whole conversation. It loads in parts, starting with the one that holds the turn which the address names.

import { forgetSession } from "../keeping/forget.js";
import { here, href, remember, sessionHref } from "../lib/address.js";
import { call } from "../lib/api.js";
import { button, el, fill } from "../lib/dom.js";
import { live } from "../lib/live.js";
import { facts, fold, hint, labels, sessionLink } from "../lib/parts.js";
import { counted, fileName, moment, sessionName } from "../lib/wording.js";
import { markSessionButton, resuming, verdict } from "./actions.js";
import { deliveriesFold, riseNotices } from "./events.js";
import { sessionRows } from "./sessions.js";
import { turnsWithEvents } from "./turns.js";

const TRANSCRIPT = "/api/sessions/transcript";
const PART_TURNS = 150;

export function conversationView({ id: session, harness, log, turn, at }) {
  const which = { session, harness, log };
  const head = live(loadHead, heading);
  const [earlier, body, later] = [el("div"), el("div.turns"), el("div")];
  const parts = new Map();
  const place = /^\d+$/.test(at) ? Number(at) : null;
  let [total, target] = [null, null];

  async function loadHead(signal) {
    total = null;
    const located = turn && (await call(TRANSCRIPT, { turn, limit: 1 }, signal).catch(() => null));
    const whole = located || (await call(TRANSCRIPT, { ...which, limit: 1 }, signal));
    [total, target, which.log] = [whole.total, whole.found, whole.summary?.path];
    return whole;
  }

  function part(number) {
    const load = (signal) => call(TRANSCRIPT, { ...which, start: number * PART_TURNS, limit: PART_TURNS }, signal);
    if (!parts.has(number))
      parts.set(
        number,
        live(load, (found) => turnsWithEvents(found, target, place)),
      );
    return parts.get(number);
  }

  function range() {
    const last = Math.max(0, Math.ceil(total / PART_TURNS) - 1);
    const first = Math.floor((target ?? place ?? 0) / PART_TURNS);
    return (here().state.parts ?? [first, first]).map((number) => Math.min(number, last));
  }

  async function extend(first, last, added) {
    const shown = part(added);
    await shown.refresh();
    if (!element.isConnected) return;
    const anchor = body.firstChild;
    const before = anchor.getBoundingClientRect().top;
    remember({ parts: [first, last] });
    arrange();
    element.parentElement.scrollBy(0, anchor.getBoundingClientRect().top - before);
    const stops = [...shown.element.querySelectorAll(".stop")].filter((each) => each.checkVisibility());
    stops.at(added === first ? -1 : 0)?.focus({ preventScroll: true });
  }

  function arrange() {
    const [first, last] = range();
    const wanted = Array.from({ length: last - first + 1 }, (_, step) => part(first + step));
    if (wanted.length !== body.children.length)
      fill(
        body,
        wanted.map((each) => each.element),
      );
    const more = (count, when, ...step) =>
      count > 0 && button(`${counted(count, `${when} turn`)}`, () => extend(...step), { look: "wide" });
    const counts = [first * PART_TURNS, total - (last + 1) * PART_TURNS];
    if (body.dataset.counts !== (body.dataset.counts = String(counts))) {
      fill(earlier, more(counts[0], "earlier", first - 1, last, first - 1));
      fill(later, more(counts[1], "later", first, last + 1, last + 1));
    }
    return wanted;
  }

  async function refresh() {
    const isArriving = parts.size === 0;
    await head.refresh();
    if (!element.isConnected || head.element.ariaBusy) return; // A later refresh has overtaken this one.
    element.classList.toggle("gone", head.element.firstChild.matches(".problem"));
    if (total === null) return;
    await Promise.all(arrange().map((each) => each.refresh()));
    if (isArriving && !here().state.scroll) reveal(body.querySelector(".target, .place"));
  }

  const back = el("a.back", { href: href("sessions") }, "Sessions");
  const element = el("div.view.conversation", back, head.element, earlier, body, later);
  return { element, refresh };
}

function reveal(turn) {
  if (!turn) return;
  turn.scrollIntoView({ block: turn.offsetHeight > innerHeight / 2 ? "start" : "center" });
  const stops = [...turn.parentElement.querySelectorAll(".stop")];
  const isFromHere = (stop) => stop === turn || turn.compareDocumentPosition(stop) & Node.DOCUMENT_POSITION_FOLLOWING;
  stops.find(isFromHere)?.focus({ preventScroll: true });
}

function heading(whole) {
  const { session, harness, summary, total, subagents } = whole;
  const name = sessionName(session, harness);
  const parent = summary?.parent && [summary.is_subagent ? "subagent of " : "goes on from "];
  const project =
    summary?.project && el("a", { href: href("project", { key: summary.project }) }, fileName(summary.project));
  const end = el("a", { href: sessionHref(whole, { log: summary?.path, at: total - 1 }) }, "go to the end");
  return [
    el("header.title", el("h1", { dir: "auto" }, summary?.title || name)),
    facts(
      summary && moment(summary.started_at),
      project,
      el("span", { title: session }, name),
      parent && el("span", parent, sessionLink({ session: summary.parent, harness })),
      counted(total, "turn"),
      total > 20 && end,
    ),
    el(
      "div.toolbar",
      el("span.chips", summary && verdict(summary), labels(whole)),
      el(
        "span.tools",
        summary && markSessionButton(summary),
        button("Forget session…", () => forgetSession(session, harness), { look: "risky" }),
      ),
    ),
    el(
      "div.stack",
      summary && resuming(summary),
      riseNotices(whole),
      deliveriesFold(whole),
      subagents.length > 0 &&
        fold(".card", "subagents", el("h2", counted(subagents.length, "subagent")), sessionRows(subagents)),
      !summary && hint("No turn of this session has been read yet. Its log is read when the agent stops"),
    ),
  ];
}
