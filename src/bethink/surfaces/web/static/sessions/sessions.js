// The Sessions view: the conversations, the latest first.

import { amend, here, sessionHref } from "../lib/address.js";
import { call } from "../lib/api.js";
import { el, select } from "../lib/dom.js";
import { live, portion } from "../lib/live.js";
import { empty, facts, flags, hint, titled } from "../lib/parts.js";
import { clock, counted, day, fileName, moment, sessionName } from "../lib/wording.js";
import { verdict } from "./actions.js";

const STEP = 40;
const MOST_PROJECTS = 1000;

export function sessionsView() {
  const list = live(load, draw);
  const shown = portion("sessions", STEP, list.refresh);
  const harnesses = new Set(); // all that have been seen, so that choosing one does not hide the others

  async function load(signal) {
    const { project, harness } = here().params;
    const [{ sessions, truncated }, { projects }] = await Promise.all([
      call("/api/sessions", { limit: shown.size(), project, harness }, signal),
      call("/api/projects", { limit: MOST_PROJECTS }, signal),
    ]);
    for (const name of [...sessions.map((each) => each.harness), ...projects.flatMap((each) => each.harnesses)]) {
      harnesses.add(name);
    }
    return { sessions, truncated, project, harness, projects, names: [...harnesses].sort() };
  }

  function choice(name, label, all, choices, chosen = "") {
    const unlisted = chosen && !choices.some(([value]) => value === chosen) ? [[chosen, chosen]] : [];
    const input = select(label, [["", all], ...choices, ...unlisted]);
    input.value = chosen;
    input.addEventListener("change", () => {
      amend({ [name]: input.value });
      list.refresh();
    });
    return input;
  }

  function draw({ sessions, truncated, project, harness, projects, names }) {
    if (sessions.length === 0 && !project && !harness) {
      return empty(
        "No conversation has been read yet",
        "Run `bethink setup` to connect your agents, or add their logs.",
      );
    }
    const isAmbiguous = (name) => projects.filter((each) => each.name === name).length > 1;
    const named = projects.map(({ key, name }) => [key, isAmbiguous(name) ? key : name]);
    const days = [...Map.groupBy(sessions, (each) => day(each.ended_at))];
    return [
      el(
        "div.toolbar",
        choice("project", "Project", "All projects", named, project),
        choice(
          "harness",
          "Harness",
          "All harnesses",
          names.map((name) => [name, name]),
          harness,
        ),
      ),
      days.map(([name, its]) => [el("h2.day", name), sessionRows(its, clock)]),
      sessions.length === 0 && hint("No session matches"),
      shown.more(truncated, "Show older"),
    ];
  }

  const about = "Every conversation that bethink has read. Open one to read it, correct it or resume it.";
  return { element: titled("Sessions", about, list.element), refresh: list.refresh };
}

export function sessionRows(summaries, when = moment) {
  return el(
    "ul.card.rows.links",
    summaries.map((summary) => el("li", sessionRow(summary, when))),
  );
}

function sessionRow(summary, when) {
  const { session, harness, title, project, turns, path } = summary;
  const address = sessionHref(summary, { log: path });
  return el(
    "a.stop",
    { href: address, "data-key": address },
    el("header", el("h3", { dir: "auto" }, title), el("span.chips", verdict(summary), flags(summary))),
    facts(when(summary.ended_at), project && fileName(project), sessionName(session, harness), counted(turns, "turn")),
  );
}
