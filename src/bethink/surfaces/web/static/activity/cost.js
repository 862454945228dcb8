// The Cost view: how much sessions were given unasked, and which of it they used.

import { givenName, handleChip, muteButton, openGiven } from "../finding/given.js";
import { amend, here } from "../lib/address.js";
import { call } from "../lib/api.js";
import { button, el, select } from "../lib/dom.js";
import { live, portion } from "../lib/live.js";
import { chip, empty, facts, flags, hint, section, titled } from "../lib/parts.js";
import { counted, day } from "../lib/wording.js";
import { chart } from "./chart.js";

const STEP = 15;
const MOST = 5000;
const PERIODS = [
  ["7", "Past week"],
  ["30", "Past month"],
  ["90", "Past three months"],
  ["365", "Past year"],
];
const ABOUT = "What bethink put before your agents unasked, and which of it they went on to open.";

export function costView() {
  const body = live(load, draw);
  const shown = portion("lines", STEP, body.refresh, MOST);

  async function load(signal) {
    const { days: asked, lines = "" } = here().params;
    const period = PERIODS.some(([days]) => days === asked) ? asked : "30";
    const zone = Intl.DateTimeFormat().resolvedOptions().timeZone;
    const request = { days: Number(period), time_zone: zone, opened: lines === "opened", limit: shown.size() };
    return { cost: await call("/api/cost", request, signal), period, lines };
  }

  function choice(name, label, choices, chosen) {
    const input = select(label, choices);
    input.value = chosen;
    input.addEventListener("change", () => {
      amend({ [name]: input.value });
      body.refresh();
    });
    return el("div.toolbar", input);
  }

  function draw({ cost, period, lines }) {
    const advice = "Once `bethink setup` has connected your agents, each briefing and each line is counted here.";
    const given = cost.days.length > 0 && [
      el("div.stack", totals(cost), chart(cost)),
      section(
        "Lines that were given",
        "The most frequent first. A line can be of use without being opened.",
        choice(
          "lines",
          "Lines",
          [
            ["", "All lines"],
            ["opened", "Opened afterwards"],
          ],
          lines,
        ),
        cost.lines.length ? rows(cost.lines, "given") : hint("None in this period"),
        shown.more(cost.truncated),
      ),
    ];
    return [
      choice("days", "Period", PERIODS, period),
      given || empty("Nothing was given in this period", advice),
      cost.muted.length > 0 &&
        section("Stopped", "Never given unasked. A search still finds them.", rows(cost.muted, "muted")),
    ];
  }

  return { element: titled("Cost", ABOUT, body.element), refresh: body.refresh };
}

function totals({ characters, sessions, lines_given: given, lines_opened: opened }) {
  const total = (figure, words) => el("li.card", el("b", figure), el("span", words));
  return el(
    "ul.totals",
    total(characters.toLocaleString(), `characters, to ${counted(sessions, "session")}`),
    total(Math.round(characters / sessions).toLocaleString(), "characters a session"),
    total(`${opened.toLocaleString()} of ${given.toLocaleString()}`, "lines opened afterwards"),
  );
}

function rows(lines, list) {
  const row = (line) =>
    el(
      line.muted ? "li.injected.muted" : "li.injected",
      { "data-key": `${list} ${line.id}` },
      el(
        "div",
        button(el("bdi", line.opening), () => openGiven(line), { look: "opening.stop" }),
        facts(
          givenName(line),
          line.times > 0 && [`given ${counted(line.times, "time")}, last on ${day(line.last_given)}`],
        ),
      ),
      el(
        "span.chips",
        flags(line),
        line.withheld > 0 && handleChip(),
        line.opened > 0 && chip(`opened ${counted(line.opened, "time")}`, "active"),
      ),
      muteButton(line, line.muted),
    );
  return el("ul.card.rows", lines.map(row));
}
