// The collections, the background work on them, and the files that were skipped.

import { call, change } from "../lib/api.js";
import { button, el } from "../lib/dom.js";
import { live, portion } from "../lib/live.js";
import { confirmation, reporting, toast } from "../lib/notices.js";
import { caution, checkbox, chip, facts, fold, gaps, hint, labels } from "../lib/parts.js";
import { counted, moment } from "../lib/wording.js";
import { addForm, createQueue, keptSubject, progress } from "./indexing.js";

const SKIPPED_STEP = 50;

export function collectionsPanel() {
  const queue = createQueue();
  const work = live((signal) => call("/api/background", {}, signal), backgroundWork);
  const list = live(async (signal) => ({ ...(await call("/api/status", {}, signal)), size: shown.size() }), draw);
  const shown = portion("skipped", SKIPPED_STEP, list.refresh);

  function draw({ collections, passages, vectors_missing: missing, device, skipped, size }) {
    const advice = "No collection yet. Add a folder below, or run `bethink setup` for your agents' logs";
    const rows = skipped.slice(0, size).map(({ path, reason }) => el("li", el("code", path), facts(reason)));
    const more = shown.more(skipped.length > size);
    return el(
      "div.stack",
      collections.length
        ? el(
            "ul.card.rows",
            collections.map((each) => row(each, queue)),
          )
        : hint(advice),
      facts(
        counted(passages, "passage"),
        missing > 0 && `${missing.toLocaleString()} without a vector yet`,
        device && `the embedder runs on ${device}`,
      ),
      rows.length > 0 &&
        fold(".card", "skipped", el("h3", `Skipped (${skipped.length.toLocaleString()})`), el("ul.rows", rows), more),
    );
  }

  return {
    elements: [work.element, list.element, addForm(queue), queue.element],
    refresh: () => Promise.all([work.refresh(), list.refresh()]),
    tick: work.refresh,
  };
}

function backgroundWork(work) {
  const toggle = reporting(() => change(`/api/background/${work.paused ? "resume" : "pause"}`));
  const polled = work.polled.map((name) => `${name} cannot be watched, and is scanned from time to time`);
  const state = facts(work.paused ? "Background work is paused" : "Watching for changes");
  return [
    el(
      "div.work",
      work.stage === "idle" || work.paused ? state : progress(work),
      button(work.paused ? "Resume" : "Pause", toggle),
    ),
    gaps([...polled, work.problem].filter(Boolean)),
  ];
}

function row(collection, queue) {
  const { name, path, files, passages, synced_at: syncedAt, machine } = collection;
  const synced = syncedAt ? `synced ${moment(syncedAt)}` : "not synced yet";
  const chips = [labels(collection), !collection.available && chip("folder not found", "warning")];
  const tools = [
    button(
      "Sync",
      reporting(() => queue.run(name, "/api/collections/sync", { name })),
      { look: "quiet" },
    ),
    button(
      "Remove…",
      reporting(() => remove(name)),
      { look: "quiet.risky" },
    ),
  ];
  return el(
    "li",
    { "data-key": `${machine} ${name}` },
    el("header", el("h3", name), el("span.chips", chips), !machine && el("span.tools", tools)),
    facts(el("code", path), machine && `on ${machine}`, counted(files, "file"), counted(passages, "passage"), synced),
  );
}

/** What could not be had back stays, unless the owner ticks it. */
async function remove(name) {
  const { passages, kept = [] } = await call("/api/collections/remove", { name, dry_run: true });
  const [drop, dropLabel] = checkbox("Delete those conversations for good");
  const [loosen, loosenLabel] = checkbox("Let those files lose their labels, so that agents can recall them");
  const keeping = (what, label) => {
    const its = kept.filter((each) => each.what === what);
    return its.length > 0 && [its.map((each) => caution(`bethink keeps ${keptSubject(each)}.`)), label];
  };
  const action = async () => {
    const done = await change("/api/collections/remove", {
      name,
      drop_conversations: drop.checked,
      loosen_labels: loosen.checked,
    });
    const stayed = (done.kept ?? []).map((each) => `Kept ${keptSubject(each)}`);
    toast([`Removed ${counted(done.passages, "passage")} from the index`, ...stayed].join(". "));
  };
  const body = [
    el("p", el("b", name), ` goes, and ${counted(passages, "passage")} leave the index. No file on disk is touched.`),
    keeping("conversations", dropLabel),
    keeping("labels", loosenLabel),
  ];
  confirmation({ title: "Remove this collection?", body, verb: "Remove", action, destroys: true });
}
