// A part of a conversation. What people said is open; plans, reports and runs of tool calls are folded.

import { forgetPassage } from "../keeping/forget.js";
import { button, el } from "../lib/dom.js";
import { facts, flags, fold, longProse } from "../lib/parts.js";
import { clock, counted, day, speaker } from "../lib/wording.js";
import { markButton, noteButton, verdict } from "./actions.js";
import { deliveryFold, riseLine, turningPoints } from "./events.js";

const TOOL_ROLES = ["call", "output", "error"];
const FOLDED_ROLES = ["plan", "report", "commit", "artifact", "attachment"];
const GLIMPSE_CHARACTERS = 200;
const MOST_TOOLS_NAMED = 4;

/** `target` is the number of the turn to point out, and `place` that of one to scroll to. */
export function turnsWithEvents({ turns, rises, deliveries, total, summary }, target, place) {
  const points = turningPoints(rises);
  const eventsBefore = (number) =>
    [
      deliveries.map((each, at) => each.before_turn === number && deliveryFold(each, `delivery ${at}`)),
      rises.filter((each) => each.before_turn === number).map((each) => riseLine(each, points)),
    ]
      .flat()
      .filter(Boolean);

  const shown = [];
  let run = [];
  const endRun = () => {
    if (run.length) shown.push(steps(run, summary, target));
    run = [];
  };
  for (const [at, turn] of turns.entries()) {
    const today = day(turn.created_at);
    const isNewDay = today !== day(turns[at - 1]?.created_at ?? summary.started_at);
    const landmarks = [isNewDay && el("h2.day", today), turn.number === place && el("div.place")].filter(Boolean);
    const between = [...landmarks, ...eventsBefore(turn.number)];
    const isStep = TOOL_ROLES.includes(turn.role);
    if (between.length || !isStep) endRun();
    shown.push(between);
    if (isStep) run.push(turn);
    else shown.push((FOLDED_ROLES.includes(turn.role) ? foldedTurn : spokenTurn)(turn, summary, target));
  }
  endRun();
  return [shown, turns.at(-1)?.number === total - 1 && eventsBefore(total)];
}

function spokenTurn(turn, summary, target) {
  const element = el(
    "article.said.stop",
    { tabindex: 0, "data-key": turn.id, "data-role": turn.role },
    el(
      "header",
      facts(el("b", speaker(turn.role, turn.who)), clock(turn.created_at)),
      chips(turn),
      tools(turn, summary),
    ),
    longProse(turn.text),
  );
  return dressed(element, turn, target);
}

function foldedTurn(turn, summary, target) {
  const glimpse = el("bdi.glimpse", turn.text.slice(0, GLIMPSE_CHARACTERS).toWellFormed());
  const title = turn.role !== "call" && el("b", speaker(turn.role, turn.who));
  const header = el("header", facts(`turn ${turn.number}`, clock(turn.created_at)), tools(turn, summary));
  const inside = el("div.inside.stop", { tabindex: 0 }, longProse(turn.text), header);
  const element = fold(".aside", turn.id, [title, glimpse, chips(turn, !TOOL_ROLES.includes(turn.role))], inside);
  element.dataset.role = turn.role;
  element.open = turn.number === target;
  element.firstChild.classList.add("stop");
  return dressed(element, turn, target);
}

function steps(run, summary, target) {
  if (run.length === 1) return foldedTurn(run[0], summary, target);
  const calls = run.filter((each) => each.role === "call");
  const names = [...new Set(calls.map((each) => /^[^\s(:]*/.exec(each.text)[0]))];
  const failures = run.filter((each) => each.role === "error").length;
  const title = facts(
    calls.length ? counted(calls.length, "tool call") : counted(run.length, "output"),
    names.slice(0, MOST_TOOLS_NAMED).join(", ") + (names.length > MOST_TOOLS_NAMED ? ", …" : ""),
    failures > 0 && counted(failures, "error"),
  );
  const element = fold(
    ".steps",
    `from ${run[0].id}`,
    title,
    run.map((each) => foldedTurn(each, summary, target)),
  );
  element.open = run.some((each) => each.number === target);
  element.firstChild.classList.add("stop");
  return element;
}

function dressed(element, turn, target) {
  element.classList.toggle("target", turn.number === target);
  element.classList.toggle("marked", Boolean(turn.status));
  return element;
}

function chips(turn, withLabels = true) {
  return el("span.chips", verdict(turn), withLabels && flags(turn));
}

function tools(turn, summary) {
  const forget = button("Forget…", () => forgetPassage(turn.id), { look: "quiet.risky" });
  return el("span.tools", noteButton(turn, summary), markButton(turn, summary), forget);
}
