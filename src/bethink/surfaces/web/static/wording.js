// Numbers, dates and places in words.

const DAY = new Intl.DateTimeFormat(undefined, { dateStyle: "medium", timeZone: "UTC" });
const MOMENT = new Intl.DateTimeFormat(undefined, { dateStyle: "medium", timeStyle: "short" });

const SPEAKERS = {
  owner: "You",
  assistant: "Assistant",
  call: "Tool call",
  error: "Tool error",
  output: "Command output",
  plan: "Plan",
  commit: "Commit message",
  report: "Subagent's report",
  choice: "Your choice",
  other: "Someone else",
};
const PEOPLE = ["owner", "assistant", "other"];

export const KINDS = {
  document: "Document",
  turn: "Conversation",
  note: "Note",
  identity: "Identity",
  moved: "Moved entry",
  dropped: "Dropped entry",
};

export function counted(count, one, many = `${one}s`) {
  return `${count.toLocaleString()} ${count === 1 ? one : many}`;
}

export function percent(share) {
  return `${Math.round(share * 100)}%`;
}

export function moment(time) {
  return MOMENT.format(new Date(time));
}

/** A document's date is a calendar day, which a time zone must not shift. */
export function dateOf(hit) {
  return hit.kind === "document" ? DAY.format(new Date(hit.created_at)) : moment(hit.created_at);
}

export function fileName(path) {
  return path.split(/[\\/]/).pop();
}

/** The role comes from the reader. A name comes from the log, and so never stands alone. */
export function speaker(hit) {
  const role = SPEAKERS[hit.provenance.role] ?? "Someone";
  return hit.who && hit.who !== hit.provenance.role ? `${role} (${hit.who})` : role;
}

export function position({ lines, page, paragraph, part }) {
  if (page) return `page ${page}`;
  if (paragraph) return `paragraph ${paragraph}`;
  if (!lines) return part ?? "";
  return lines[0] === lines[1] ? `line ${lines[0]}` : `lines ${lines[0]}–${lines[1]}`;
}

export function sessionName(session, harness) {
  return `${harness && harness !== "plain" ? `${harness} ` : ""}session ${session}`;
}

export function titleOf(hit) {
  if (hit.kind === "turn") return `${speaker(hit)}${PEOPLE.includes(hit.provenance.role) ? " said" : ""}`;
  if (hit.kind === "note") return hit.provenance.session ? "An agent's note" : "Your note";
  return fileName(hit.provenance.path ?? KINDS[hit.kind]);
}

/** What follows the title: where in which file, or in which session. */
export function whereabouts(hit) {
  const where = hit.provenance;
  if (hit.kind === "document") return [where.collection, where.heading, position(where)];
  return [where.session && sessionName(where.session, where.harness), hit.project && fileName(hit.project)];
}
