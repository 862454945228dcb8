// Numbers, dates and places in words. Every time is in the browser's zone.

const DAY = new Intl.DateTimeFormat(undefined, { dateStyle: "medium" });
const MOMENT = new Intl.DateTimeFormat(undefined, { dateStyle: "medium", timeStyle: "short" });
const CLOCK = new Intl.DateTimeFormat(undefined, { timeStyle: "short" });
const COMPACT = new Intl.NumberFormat(undefined, { notation: "compact" });
const OPAQUE_ID = /\b([0-9a-f]{8})(?:(?:-[0-9a-f]{4}){3}-[0-9a-f]{12}|[0-9a-f]{8,})\b/gi;

export const SPEAKERS = {
  owner: "You",
  assistant: "Assistant",
  call: "Tool call",
  error: "Tool error",
  output: "Command output",
  plan: "Plan",
  commit: "Commit message",
  report: "Subagent's report",
  choice: "Your choice",
  artifact: "Artifact",
  attachment: "Attachment",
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

export const OCCASIONS = {
  identity: "Standing memory",
  briefing: "Briefing",
  prompt: "With a prompt",
  remedy: "After an error",
  search: "Its own search",
};

const roots = new Map();

/** Lets a document's folder be named from the top of its collection. */
export function learnCollections(collections) {
  for (const { name, path } of collections) roots.set(name, path);
}

export function counted(count, one, many = `${one}s`) {
  return `${count.toLocaleString()} ${count === 1 ? one : many}`;
}

export function percent(share) {
  return `${Math.round(share * 100)}%`;
}

export const compact = (number) => COMPACT.format(number);
export const day = (time) => DAY.format(new Date(time));
export const moment = (time) => MOMENT.format(new Date(time));
export const clock = (time) => CLOCK.format(new Date(time));

export function dateOf(hit) {
  return (hit.kind === "document" ? day : moment)(hit.created_at);
}

export function fileName(path) {
  return path.split(/[\\/]/).findLast(Boolean) ?? path;
}

/** Where a document is: its collection, and the folders from there. */
export function folderOf({ collection, path }) {
  const [folder, root] = [path.replace(/[\\/][^\\/]*$/, ""), roots.get(collection)];
  return root && folder.startsWith(root) ? collection + folder.slice(root.length) : folder;
}

/** The role comes from the reader. A name comes from the log, and so never stands alone. */
export function speaker(role, who) {
  const title = SPEAKERS[role] ?? "Someone";
  return who && who !== role ? `${title} (${who})` : title;
}

export function position({ lines, page, paragraph, part }) {
  if (page) return `page ${page}`;
  if (paragraph) return `paragraph ${paragraph}`;
  if (!lines) return part ?? "";
  return lines[0] === lines[1] ? `line ${lines[0]}` : `lines ${lines[0]}–${lines[1]}`;
}

export function sessionName(session, harness) {
  return `${harness && harness !== "plain" ? `${harness} ` : ""}session ${session.replace(OPAQUE_ID, "$1")}`;
}

export function titleOf(hit) {
  const { role, session, path } = hit.provenance;
  if (hit.kind === "turn") return `${speaker(role, hit.who)}${PEOPLE.includes(role) ? " said" : ""}`;
  if (hit.kind === "note") return session ? "An agent's note" : "Your note";
  return fileName(path ?? KINDS[hit.kind]);
}

/** What follows the title: where in which file, or in which session. */
export function whereabouts(hit) {
  const where = hit.provenance;
  const origin = [where.space && `space ${where.space}`, where.imported_from && `imported from ${where.imported_from}`];
  if (hit.kind === "document") return [folderOf(where), where.heading, position(where), ...origin];
  return [where.session && sessionName(where.session, where.harness), hit.project && fileName(hit.project), ...origin];
}
