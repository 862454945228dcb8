// What sessions recalled, and the conversations that have been read.

import { call, latestOnly } from "./api.js";
import { button, el, fill } from "./dom.js";
import { forgetSession } from "./forget.js";
import { reportingIn } from "./notices.js";
import { causes, chip, facts, labels, sentence } from "./parts.js";
import { openReader } from "./reader.js";
import { counted, fileName, KINDS, moment, sessionName } from "./wording.js";

const MOST_LISTED = 5000;

export function recallsPanel() {
  return growingList({
    path: "/api/page/recalls",
    first: 100,
    count: (sessions) => sessions.reduce((sum, { recalls }) => sum + recalls.length, 0),
    row: recallsOfSession,
    whenEmpty: "Nothing has been recalled yet. `bethink setup` connects your agents.",
  });
}

export function conversationsPanel() {
  return growingList({
    path: "/api/sessions",
    first: 10,
    count: (sessions) => sessions.length,
    row: conversation,
    whenEmpty: "No conversation has been read yet. Add a folder of logs, or run `bethink setup`.",
  });
}

/** Rows that were unfolded stay so when the list is fetched again. */
function growingList({ path, first, count, row, whenEmpty }) {
  const element = el("div");
  const nextSignal = latestOnly();
  let limit = first;

  const refresh = reportingIn(element, async () => {
    const { sessions } = await call(path, { limit }, nextSignal());
    const unfolded = new Set([...element.querySelectorAll("details[open]")].map((each) => each.dataset.key));
    const rows = sessions.map(row);
    for (const each of rows) each.open = unfolded.has(each.dataset.key);
    const mayBeMore = count(sessions) === limit && limit < MOST_LISTED;
    fill(
      element,
      rows.length ? el("div.card.rows", rows) : el("p.hint.card", sentence(whenEmpty)),
      mayBeMore && button("Show older", showOlder, { look: "wide" }),
    );
  });

  function showOlder() {
    limit = Math.min(limit * 4, MOST_LISTED);
    return refresh();
  }

  return { element, refresh };
}

function folded(key, title, chips, about, ...content) {
  const summary = el("summary", el("header", el("h3", title), el("span.chips", chips)), about);
  return el("details.folded", { "data-key": JSON.stringify(key) }, summary, el("div.inside", content));
}

function recallsOfSession(group) {
  const { session, harnesses, title, recalls } = group;
  const name = session === null ? "You" : sessionName(session, harnesses.join(", "));
  return folded(
    session,
    title || name,
    session !== null && labels(group),
    facts(title && name, counted(recalls.length, "recall"), `last ${moment(recalls[0].time)}`),
    causes("Why its label rose", group.causes),
    el("ol.recalls", recalls.map(recall)),
  );
}

function recall({ time, query, injected, given, gone }) {
  const how = injected ? chip("given with a prompt", "active", "Put before the prompt, unasked") : chip("asked");
  return el(
    "li",
    el("header", query ? el("q", query) : el("span.hint", "A forgotten query"), how, facts(moment(time))),
    given.map(passage),
    gone > 0 && el("p.hint", `${counted(gone, "passage")} that changed or left since`),
    given.length + gone === 0 && el("p.hint", "Nothing was given"),
  );
}

function passage(given) {
  const name = given.kind === "document" ? fileName(given.path) : KINDS[given.kind];
  const isFlagged = given.untrusted || given.class === "secret";
  const content = [el(`bdi.kind.${given.kind}`, name), el("bdi.opening", given.opening), isFlagged && labels(given)];
  return button(content, () => openReader(given.id), { look: "given" });
}

function conversation(summary) {
  const { session, harness, title, project, turns, resume } = summary;
  const about = [sessionName(session, harness), project && fileName(project), counted(turns, "turn")];
  return folded(
    [session, harness],
    title,
    labels(summary),
    facts(about, moment(summary.ended_at)),
    causes("Why its label rose", summary.causes),
    el("p.hint", "Log: ", el("code", summary.path)),
    resume && el("p.hint", "Resume: ", el("code.whole", resume)),
    el("p", button("Forget session…", () => forgetSession(session, harness), { look: "risky" })),
  );
}
