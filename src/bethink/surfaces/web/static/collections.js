// The collections, the progress of the work on them, and the files that were skipped.

import { call, change, complaint, latestOnly, stream } from "./api.js";
import { announce, button, el, fill, form, select } from "./dom.js";
import { confirmation, reporting, reportingIn, toast } from "./notices.js";
import { checkbox, chip, facts, gaps, gauge, labels, sentence } from "./parts.js";
import { counted, moment, percent } from "./wording.js";

const POLL_MILLISECONDS = 1500;
const MOST_SKIPPED_SHOWN = 500;
const STAGES = { reading: "Reading", embedding: "Making vectors" };
const CLASSES = [["", "private"], ["public", "public"], ["secret", "secret"]];

export function collectionsPanel() {
  const [background, own, list, skipped] = [el("div"), el("div"), el("div"), el("div")];
  const nextSignal = latestOnly();
  let lastSeen = null;

  const refresh = reportingIn(list, async () => {
    const signal = nextSignal();
    const [status, work] = await Promise.all([call("/api/status", {}, signal), call("/api/background", {}, signal)]);
    const rows = status.collections.map((collection) => row(collection, index));
    const advice = "No collection yet. Add a folder below, or run `bethink setup` for your agents' logs.";
    lastSeen = JSON.stringify(work);
    fill(background, backgroundWork(work, status));
    fill(list, rows.length ? el("ul.card.rows", rows) : el("p.hint.card", sentence(advice)));
    fill(skipped, skippedFiles(status.skipped, skipped.firstChild?.open));
  });

  async function poll() {
    if (!element.isConnected || document.hidden) return;
    if (JSON.stringify(await call("/api/background")) !== lastSeen) await refresh();
  }

  async function index(path, body) {
    try {
      fill(own, progress({ stage: "reading" }));
      let stage = null;
      for await (const step of stream(path, body)) {
        if (step.event === "synced") toast(outcome(step.report));
        if (step.event !== "progress") continue;
        fill(own, progress(step));
        if (step.stage !== stage) refresh(); // A new collection is listed long before its vectors are made.
        stage = step.stage;
      }
    } finally {
      fill(own);
      announce("changed");
    }
  }

  const element = el("div.stack", background, list, skipped, addForm(index), own);
  setInterval(() => poll().catch(complaint), POLL_MILLISECONDS);
  return { element, refresh };
}

function backgroundWork(work, status) {
  const state = work.paused ? "Background work is paused" : "Watching for changes";
  const missing = status.vectors_missing > 0 && `${counted(status.vectors_missing, "passage")} without a vector yet`;
  const toggle = reporting(() => change(`/api/background/${work.paused ? "resume" : "pause"}`));
  const polled = work.polled.map((name) => `${name} cannot be watched, and is scanned from time to time`);
  const isWorking = work.stage !== "idle" && !work.paused;
  return [
    el(
      "div.work",
      isWorking ? progress(work) : facts(state, counted(status.passages, "passage"), missing),
      button(work.paused ? "Resume" : "Pause", toggle),
    ),
    gaps([...polled, work.problem].filter(Boolean)),
  ];
}

function progress({ stage, collection, done, total }) {
  const share = total ? done / total : 0;
  return el("div.level", gauge(share, STAGES[stage]), facts(STAGES[stage], collection, total && percent(share)));
}

function row(collection, index) {
  const { name, path, files, passages, synced_at: syncedAt, machine } = collection;
  const sync = reporting(() => index("/api/collections/sync", { name }));
  const synced = syncedAt ? `synced ${moment(syncedAt)}` : "not synced yet";
  const chips = [labels(collection), !collection.available && chip("folder not found", "warning")];
  const tools = [
    button("Sync", sync, { look: "quiet" }),
    button("Remove…", () => remove(name), { look: "quiet.risky" }),
  ];
  return el(
    "li",
    el("header", el("h3", name), el("span.chips", chips), !machine && el("span.tools", tools)),
    facts(el("code", path), machine && `on ${machine}`, counted(files, "file"), counted(passages, "passage"), synced),
  );
}

function remove(name) {
  const action = async () => {
    const { passages, kept = [] } = await change("/api/collections/remove", { name });
    toast([`Removed ${counted(passages, "passage")} from the index`, ...kept.map((each) => each.text)].join("; "));
  };
  const body = el("p", el("b", name), " leaves the index. Its files stay where they are.");
  confirmation({ title: "Remove this collection?", body, verb: "Remove", action, destroys: true });
}

function skippedFiles(files, isOpen) {
  if (files.length === 0) return null;
  const rows = files.slice(0, MOST_SKIPPED_SHOWN).map(({ path, reason }) => el("li", el("code", path), facts(reason)));
  const rest = files.length > rows.length && el("li.hint", sentence("`bethink status --json` lists them all"));
  const summary = el("summary", el("h3", counted(files.length, "skipped file")));
  return el("details.card.folded", { open: isOpen }, summary, el("ul.rows", rows, rest));
}

function addForm(index) {
  const placeholder = "The full path of a folder or file, such as ~/notes";
  const path = el("input", { required: true, placeholder, "aria-label": "Folder or file", spellcheck: "false" });
  const sensitivity = select("Class", CLASSES);
  const [untrusted, untrustedLabel] = checkbox("Untrusted", "For mail, downloads and whatever else outsiders wrote");
  const failure = el("div");
  // What is left unsaid stays as it is, so adding a folder a second time cannot lower its labels by default.
  const add = reportingIn(failure, async () => {
    fill(failure);
    const chosen = { sensitivity: sensitivity.value || null, untrusted: untrusted.checked || null };
    await index("/api/collections/add", { path: path.value.trim(), ...chosen });
    element.reset();
  });
  const element = form("", add, el("div.entering", path, sensitivity, untrustedLabel, el("button", "Add")), failure);
  return element;
}

function outcome(report) {
  const counts = { ...report, skipped: report.skipped.length };
  const told = ["added", "updated", "removed", "skipped"].filter((name) => counts[name] > 0);
  const changes = told.map((name) => `${counted(counts[name], "file")} ${name}`).join(", ");
  const calm = report.unchanged > 0 ? "Nothing has changed" : "No file that bethink can read was found";
  return [changes || calm, ...report.warnings].join(". ");
}
