// One project: what its next session will be told, and what has been done in it.

import { addEntry, entryRow } from "../keeping/entries.js";
import { noteCard, writeNote } from "../keeping/note.js";
import { href, sessionHref } from "../lib/address.js";
import { call } from "../lib/api.js";
import { button, el } from "../lib/dom.js";
import { live, portion } from "../lib/live.js";
import { information, reporting } from "../lib/notices.js";
import { facts, gauge, hint, prose, section } from "../lib/parts.js";
import { counted, day, moment, sessionName } from "../lib/wording.js";
import { projectFacts } from "./projects.js";
import { sessionRows } from "./sessions.js";

const STEP = 8;
const MOST = 1000;
// The tags around a briefing are for the readers of logs.
const TAGS = /^<[\w-]+ about=.*>\n|\n<\/[\w-]+>$/g;
// A session's heading, around its time. What follows is quoted, and stays as it was said.
const HEADING = /^(Session \S+ \([^,]+, )(\d{4}-\d\d-\d\d) (\d\d:\d\d) UTC(.*)$/s;

export function projectView({ key = "" }) {
  const body = live((signal) => call("/api/projects/overview", { project: key, limit: shown.size() }, signal), draw);
  const shown = portion("rows", STEP, body.refresh, MOST);

  function draw({ summary, briefing, is_briefed: isBriefed, identity, notes, sessions, files }) {
    const rules = [identity.memory, identity.user].flatMap((file) =>
      file.entries.map((text, at) => entryRow(file.name, text, file.only_in?.[at], "every project")),
    );
    const all = el("a.button.wide", { href: href("sessions", { project: summary.key }) }, "All its sessions");
    return [
      el(
        "header.title",
        el("h1", el("bdi", summary.name)),
        facts(summary.key !== summary.name && summary.key, projectFacts(summary)),
      ),
      section(
        "Next briefing",
        "What its next session is told of the last ones. Only the times differ: an agent gets them in UTC.",
        told(briefing, isBriefed),
      ),
      section(
        "Rules",
        "The standing memory that each of its sessions is given at the start.",
        rules.length ? el("ul.card.entries", rules) : hint("None yet. Review proposes some from your own words"),
        el(
          "p",
          button("Add a rule…", () => addEntry(summary)),
        ),
      ),
      section(
        "Notes",
        "Found by searching, and given with a prompt where they fit.",
        notes.length ? notes.map(noteCard) : hint("No note belongs to this project alone"),
        shown.more(summary.notes > notes.length),
        el(
          "p",
          button("Write a note…", () => writeNote(summary)),
        ),
      ),
      section(
        "Recent sessions",
        null,
        sessions.length ? sessionRows(sessions) : hint("None yet"),
        summary.sessions > sessions.length && all,
      ),
      section(
        "Most changed files",
        null,
        files.length
          ? el(
              "ul.card.rows.files",
              files.map((file) => fileRow(file, files[0], summary)),
            )
          : hint("None yet"),
        shown.more(files.length === shown.size()),
      ),
    ];
  }

  const back = el("a.back", { href: href("projects") }, "Projects");
  return { element: el("div.view.roomy", back, body.element), refresh: body.refresh };
}

function told({ text }, isBriefed) {
  if (!isBriefed) return hint("Briefings are turned off: see `injection.briefing` in the config");
  if (!text) return hint("There is nothing to tell yet");
  const line = (words) => el(/^\s/.test(words) ? "li.under" : "li", prose(inOwnZone(words) ?? words.trim()));
  const lines = text.replace(TAGS, "").split("\n").map(line);
  return el("div.card.briefing", el("ul", lines), facts(counted(Array.from(text).length, "character")));
}

function inOwnZone(words) {
  const [heading, before, date, clock, after] = HEADING.exec(words) ?? [];
  const time = new Date(`${date}T${clock}Z`);
  return heading && !isNaN(time) ? [before, el("time", { title: `${date} ${clock} UTC` }, moment(time)), after] : null;
}

function fileRow({ path, changes, sessions, changed_at: time }, busiest, project) {
  const explain = reporting(async () =>
    showHistory(await call("/api/why", { path, project: project.key, limit: 10 }), path),
  );
  return el(
    "li",
    { "data-key": path },
    button(el("code", path), explain, { look: "link.stop", title: "Why it was changed" }),
    gauge(changes / busiest.changes, `Changes to ${path}`),
    facts(counted(changes, "change"), counted(sessions, "session"), day(time)),
  );
}

function showHistory({ sessions, left_out: leftOut }, path) {
  const reason = ({ id, request, conclusion }, where) => [
    request && el("blockquote", prose(request)),
    el("p.hint", conclusion, " ", where.session && el("a", { href: sessionHref(where, { turn: id }) }, "Read it")),
  ];
  const row = (each) =>
    el(
      "li",
      facts(
        el("b", day(each.changed_at)),
        each.session && sessionName(each.session, each.harness),
        counted(each.changes, "change"),
      ),
      each.reasons.map((its) => reason(its, each)),
    );
  const rest = leftOut > 0 && el("li.hint", `And ${counted(leftOut, "earlier session")}`);
  information(
    "Why it was changed",
    el("p", el("code", path)),
    el("ul.listed", { tabindex: 0 }, sessions.map(row), rest),
  );
}
