// Characters by day and harness, as columns and as tables.

import { el } from "../lib/dom.js";
import { fold } from "../lib/parts.js";
import { compact, counted, day, OCCASIONS } from "../lib/wording.js";

const COLOURS = 8;
const DAY_MILLISECONDS = 86_400_000;

const sum = (rows) => rows.reduce((total, each) => total + each.characters, 0);
const figure = (rows) => el("td", rows.length ? sum(rows).toLocaleString() : "–");
const named = (date) => day(`${date}T12:00`);

export function chart({ days: rows, first_day: first, last_day: last }) {
  const harnesses = [...new Set(rows.map((each) => each.harness))].sort();
  const colour = (harness) => `series-${harnesses.indexOf(harness) % COLOURS}`;
  const byDay = Map.groupBy(rows, (each) => each.day);
  const tallest = Math.max(...[...byDay.values()].map(sum));
  const dates = [];
  for (let time = Date.parse(first); time <= Date.parse(last); time += DAY_MILLISECONDS) {
    dates.push(new Date(time).toISOString().slice(0, 10));
  }

  const column = (date) => {
    const its = byDay.get(date) ?? [];
    const blocks = [...Map.groupBy(its, (each) => each.harness)].map(([harness, within]) => {
      const block = el(`span.${colour(harness)}`);
      block.style.setProperty("--share", sum(within) / tallest);
      return block;
    });
    return el("div", { title: `${named(date)}: ${counted(sum(its), "character")}` }, blocks);
  };
  const occasions = Object.keys(OCCASIONS).filter((name) => rows.some((each) => each.occasion === name));
  const harnessRow = (harness) => {
    const its = rows.filter((each) => each.harness === harness);
    const cells = occasions.map((name) => figure(its.filter((each) => each.occasion === name)));
    return [el(`bdi.kind.${colour(harness)}`, harness), [...cells, figure(its)]];
  };
  const dayRow = ([date, its]) => {
    const cells = harnesses.map((harness) => figure(its.filter((each) => each.harness === harness)));
    return [named(date), [...cells, figure(its)]];
  };

  const label = "Characters by day. The tables below have the figures.";
  const columns = el("div.columns", { role: "img", "aria-label": label }, dates.map(column));
  columns.classList.toggle("dense", dates.length > 100);
  return el(
    "div.card.chart",
    el("p.axis", `${compact(tallest)} characters`),
    columns,
    el("p.axis", el("span", named(first)), el("span", named(last))),
    table("By harness", ["Harness", ...occasions.map((name) => OCCASIONS[name])], harnesses.map(harnessRow)),
    fold(".plain", "days", "Day by day", table("By day", ["Day", ...harnesses], [...byDay].reverse().map(dayRow))),
  );
}

function table(label, headings, rows) {
  const head = el(
    "tr",
    [...headings, "Total"].map((text) => el("th", { scope: "col" }, text)),
  );
  const body = rows.map(([title, cells]) => el("tr", el("th", { scope: "row" }, title), cells));
  const attributes = { tabindex: 0, role: "group", "aria-label": label };
  return el("div.figures", attributes, el("table", el("thead", head), el("tbody", body)));
}
