// What sessions recalled, the latest first.

import { givenLine } from "../finding/given.js";
import { call } from "../lib/api.js";
import { el } from "../lib/dom.js";
import { live, portion } from "../lib/live.js";
import { chip, facts, flags, fold, hint, sessionLink } from "../lib/parts.js";
import { counted, moment, sessionName } from "../lib/wording.js";

const STEP = 40;
const MOST = 5000;

export function recallsPanel() {
  const list = live((signal) => call("/api/page/recalls", { limit: shown.size() }, signal), draw);
  const shown = portion("recalls", STEP, list.refresh, MOST);

  function draw({ sessions, truncated }) {
    if (sessions.length === 0) return hint("Nothing has been recalled yet. `bethink setup` connects your agents");
    return [el("div.card.rows", sessions.map(recallsOfSession)), shown.more(truncated, "Show older")];
  }

  return list;
}

function recallsOfSession(group) {
  const { session, harnesses, title, recalls } = group;
  const name = session === null ? "You" : sessionName(session, harnesses.join(", "));
  const summary = [
    el("header", el("h3", title || name), el("span.chips", session !== null && flags(group))),
    facts(title && name, counted(recalls.length, "recall"), `last ${moment(recalls[0].time)}`),
  ];
  const links = harnesses.map((harness) => el("p.hint", "Read ", sessionLink({ session, harness })));
  return fold("", JSON.stringify(session), summary, el("div.inside", links, el("ol.recalls", recalls.map(recall))));
}

function recall({ time, query, injected, given, gone }) {
  const how = injected ? chip("given with a prompt", "active", "Put before the prompt, unasked") : chip("asked");
  return el(
    "li",
    el("header", query ? el("q", query) : el("span.hint", "A forgotten query"), how, facts(moment(time))),
    given.map((each) => givenLine(each)),
    gone > 0 && el("p.hint", `${counted(gone, "passage")} that changed or left since`),
    given.length + gone === 0 && el("p.hint", "Nothing was given"),
  );
}
