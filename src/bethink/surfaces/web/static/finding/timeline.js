// The hits by day, month or year. A click on a period searches within it.

import { el } from "../lib/dom.js";
import { counted } from "../lib/wording.js";

const MOST_PERIODS = 48;
const FEWEST_PERIODS = 12;
const DAY_MILLISECONDS = 86_400_000;

// Periods are numbered, and are local, as the filters' are. `digits` is how much of an ISO date names one.
const UNITS = [
  {
    number: (date) => Math.floor(date / DAY_MILLISECONDS),
    start: (number) => new Date(number * DAY_MILLISECONDS),
    digits: 10,
    format: { dateStyle: "medium" },
  },
  {
    number: (date) => (date.getUTCFullYear() - 1970) * 12 + date.getUTCMonth(),
    start: (number) => new Date(Date.UTC(1970, number)),
    digits: 7,
    format: { year: "numeric", month: "short" },
  },
  {
    number: (date) => date.getUTCFullYear() - 1970,
    start: (number) => new Date(Date.UTC(1970, number * 12)),
    digits: 4,
    format: { year: "numeric" },
  },
];

/** The date whose UTC fields show a hit's local time. */
function localClock(hit) {
  const date = new Date(hit.created_at);
  return new Date(date - date.getTimezoneOffset() * 60_000);
}

export function timeline(hits, choose) {
  const dates = hits.map(localClock);
  const [earliest, latest] = [new Date(Math.min(...dates)), new Date(Math.max(...dates))];
  const unit = UNITS.find((each) => each.number(latest) - each.number(earliest) < MOST_PERIODS) ?? UNITS.at(-1);
  const periods = Map.groupBy(hits, (hit) => unit.number(localClock(hit)));
  const last = unit.number(latest);
  const first = Math.min(unit.number(earliest), last - FEWEST_PERIODS + 1);
  const tallest = Math.max(3, ...[...periods.values()].map((within) => within.length));
  const name = (number) => unit.start(number).toLocaleDateString(undefined, { ...unit.format, timeZone: "UTC" });

  const columns = [...periods]
    .sort(([a], [b]) => a - b)
    .map(([number, within], at) => {
      const label = `${name(number)}: ${counted(within.length, "hit")}`;
      const period = unit.start(number).toISOString().slice(0, unit.digits);
      const onclick = () => choose({ name: period, isFirst: at === 0, isLast: number === last });
      const blocks = within.map((hit) => el(`span.${hit.kind}`));
      const column = el("button", { type: "button", title: label, "aria-label": label, onclick }, blocks);
      column.style.setProperty("--place", number - first);
      column.style.setProperty("--share", within.length / tallest);
      return column;
    });
  const plot = el("div.plot", columns);
  plot.style.setProperty("--periods", last - first + 1);
  const axis = el("div.axis", el("span", name(first)), el("span", name(last)));
  return el("div.timeline", { role: "group", "aria-label": "Timeline of the hits" }, plot, axis);
}
