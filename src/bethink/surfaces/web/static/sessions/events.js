// What happened to a session between its turns: its label rose, or bethink gave it something.

import { givenLine, handleChip, muteButton } from "../finding/given.js";
import { previewVouch } from "../keeping/vouching.js";
import { sessionHref } from "../lib/address.js";
import { button, el } from "../lib/dom.js";
import { chip, facts, fold } from "../lib/parts.js";
import { compact, counted, moment, OCCASIONS } from "../lib/wording.js";

/** The rises that made the session untrusted, and secret. Later ones only add sources. */
export function turningPoints(rises) {
  return { untrusted: rises.find((each) => each.untrusted), secret: rises.find((each) => each.class === "secret") };
}

export function riseNotices(whole) {
  const { untrusted, secret } = turningPoints(whole.rises);
  const notice = (rise, label, consequence) =>
    el(
      `div.notice.${label}`,
      el("p", el("b", `Became ${label} at turn ${rise.before_turn}: `), el("bdi", rise.cause)),
      el("p", consequence),
      el(
        "div.tools",
        whole.total > 0 && el("a.button", { href: turnHref(whole, rise.before_turn) }, "Go there"),
        label === "untrusted" && button("Vouch for this session…", () => previewVouch(nameToVouchFor(whole))),
      ),
    );
  const isByOrigin = whole.untrusted && !untrusted;
  return [
    untrusted && notice(untrusted, "untrusted", "What the assistant said from there on is kept from clean sessions."),
    secret && notice(secret, "secret", "What the assistant said from there on is kept from agents."),
    isByOrigin &&
      el("p.notice.untrusted", "Some turns are untrusted for their speaker, or for the collection they are in."),
  ];
}

export function riseLine(rise, points) {
  const label = Object.keys(points)
    .filter((name) => points[name] === rise)
    .join(" and ");
  const vouch = rise.source && rise.untrusted && button("Vouch…", () => previewVouch(rise.source), { look: "quiet" });
  const lead = label ? el("b", `From here on ${label}: `) : rise.vouched ? "Vouched for: " : "Also ";
  const source = rise.source && !rise.cause.includes(rise.source) && [" ", el("code", rise.source)];
  return el(label ? "div.event.rise" : "div.event", el("p", lead, el("bdi", rise.cause), source), vouch);
}

export function deliveryFold(delivery, key) {
  return fold(".event.gift", key, facts(el("b", "bethink gave"), about(delivery)), contents(delivery));
}

export function deliveriesFold(whole) {
  const { deliveries } = whole;
  if (deliveries.length === 0) return el("p.hint", "bethink has no record of giving this session anything.");
  const characters = deliveries.reduce((sum, each) => sum + (each.characters ?? 0), 0);
  const row = (each) => {
    const time =
      whole.total > 0 ? el("a", { href: turnHref(whole, each.before_turn) }, moment(each.time)) : moment(each.time);
    return el("li", facts(time, about(each)), contents(each));
  };
  const size = facts(counted(deliveries.length, "time"), characters > 0 && `${compact(characters)} characters unasked`);
  const summary = el("header", el("h2", "What bethink gave it"), size);
  return fold(".card", "deliveries", summary, el("ul.rows", deliveries.map(row)));
}

function about({ occasion, characters, query, given, gone }) {
  const size = characters ? counted(characters, "character") : counted(given.length + gone, "hit");
  return [OCCASIONS[occasion], query && el("q", query), size];
}

function contents({ occasion, given, gone, withheld, opened, muted }) {
  const line = (each) =>
    givenLine(
      each,
      withheld.includes(each.id) && handleChip(),
      opened.includes(each.id) && chip("opened", "active", "The session went on to open it"),
      occasion !== "search" && muteButton(each, muted.includes(each.id)),
    );
  return el(
    "div.lines",
    given.map(line),
    gone > 0 && el("p.hint", `${counted(gone, "passage")} changed or left since`),
  );
}

function turnHref(whole, number) {
  return sessionHref(whole, { log: whole.summary?.path, at: Math.min(number, whole.total - 1) });
}

function nameToVouchFor({ session, harness }) {
  return `session:${harness}:${session}`;
}
