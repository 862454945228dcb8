// The Projects view: one card for each.

import { href } from "../lib/address.js";
import { call } from "../lib/api.js";
import { el } from "../lib/dom.js";
import { live, portion } from "../lib/live.js";
import { empty, facts, titled } from "../lib/parts.js";
import { counted, day } from "../lib/wording.js";

const STEP = 24;

export function projectsView() {
  const list = live((signal) => call("/api/projects", { limit: shown.size() }, signal), draw);
  const shown = portion("projects", STEP, list.refresh);

  function draw({ projects, truncated }) {
    const advice = "A project appears once an agent has worked in it. Run `bethink setup` to connect your agents.";
    if (projects.length === 0) return empty("No project yet", advice);
    return [
      el(
        "ul.tiles",
        projects.map((each) => el("li", tile(each))),
      ),
      shown.more(truncated),
    ];
  }

  const about = "Where your agents work. Open one to see what its next session will be told.";
  return { element: titled("Projects", about, list.element), refresh: list.refresh };
}

export function projectFacts({ sessions, entries, notes }) {
  return [counted(sessions, "session"), counted(entries, "rule"), counted(notes, "note")];
}

function tile(project) {
  const { key, name, harnesses, last_active: last } = project;
  return el(
    "a.card.stop",
    { href: href("project", { key }), "data-key": key },
    el("h2", el("bdi", name)),
    key !== name && el("p.hint", el("bdi", key)),
    el("footer", facts(projectFacts(project)), last && [facts(`Last worked on ${day(last)}`), facts(harnesses)]),
  );
}
