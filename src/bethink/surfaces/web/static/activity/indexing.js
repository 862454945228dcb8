// Adding and syncing from the page: one job at a time, while the others wait in view.

import { stream } from "../lib/api.js";
import { announce, el, fill, select } from "../lib/dom.js";
import { confirmation, reportingIn, toast } from "../lib/notices.js";
import { caution, checkbox, facts, gauge } from "../lib/parts.js";
import { counted, percent } from "../lib/wording.js";

const ADD = "/api/collections/add";
const STAGES = {
  waiting: "Waiting for its turn",
  paused: "Waiting until you resume",
  reading: "Reading",
  embedding: "Making vectors",
};
const CLASSES = ["private", "public", "secret"].map((name) => [name, name]);

export function progress({ stage, collection, done, total, seconds_left: seconds }) {
  const left = seconds > 0 && `about ${counted(Math.ceil(seconds / 60), "minute")} left`;
  const share = total ? done / total : 0;
  return el("div.level", gauge(share, STAGES[stage]), facts(STAGES[stage], collection, total && percent(share), left));
}

export function keptSubject({ what, path, count, class: sensitivity, untrusted }) {
  if (what === "conversations")
    return `the only copy of ${counted(count, "conversation")} from ${path}, whose logs are gone`;
  return `the labels (${sensitivity}${untrusted ? ", untrusted" : ""}) of ${path}`;
}

export function createQueue() {
  const element = el("div.stack");
  let last = Promise.resolve();

  /** Gives the report, once the job has had its turn. */
  function run(collection, path, body) {
    const line = el("div", progress({ stage: "waiting", collection }));
    element.append(line);
    const job = last.then(async () => {
      try {
        fill(line, progress({ stage: "reading", collection }));
        let report = null;
        for await (const step of stream(path, { ...body, pausable: true })) {
          if (step.event === "progress") fill(line, progress({ ...step, collection }));
          if (step.event === "synced") toast(outcome((report = step.report)));
        }
        return report;
      } finally {
        line.remove();
        announce("changed");
      }
    });
    last = job.catch(() => {}); // Its caller reports the failure.
    return job;
  }

  return { element, run };
}

export function addForm(queue) {
  const placeholder = "The full path of a folder or file, such as ~/notes";
  const path = el("input", { required: true, placeholder, "aria-label": "Folder or file", spellcheck: "false" });
  const sensitivity = select("Class", CLASSES);
  const [untrusted, untrustedLabel] = checkbox("Untrusted", "For mail, downloads and whatever else outsiders wrote");
  const failure = el("div");

  const add = reportingIn(failure, async () => {
    const body = { path: path.value.trim(), sensitivity: sensitivity.value, untrusted: untrusted.checked };
    fill(failure);
    element.reset();
    try {
      const labels = (await queue.run(body.path, ADD, body))?.kept?.filter((each) => each.what === "labels") ?? [];
      if (labels.length) offerToLoosen(labels, () => queue.run(body.path, ADD, { ...body, loosen_labels: true }));
    } catch (error) {
      if (!path.value) [path.value, sensitivity.value, untrusted.checked] = Object.values(body);
      throw error;
    }
  });

  const onsubmit = (event) => {
    event.preventDefault();
    add();
  };
  const fields = el("div.entering", path, sensitivity, untrustedLabel, el("button", "Add"));
  const element = el("form", { onsubmit }, fields, failure);
  return element;
}

function offerToLoosen(kept, action) {
  const body = [
    kept.map((each) => caution(`bethink kept ${keptSubject(each)}, which are stricter than those that you chose.`)),
    el("p", "If you loosen them, more of your agents can recall those files."),
  ];
  confirmation({ title: "Loosen these labels?", body, verb: "Loosen", action, destroys: true });
}

function outcome(report) {
  const unread = Object.values(report.other_types).reduce((sum, count) => sum + count, 0);
  const counts = { ...report, skipped: report.skipped.length + unread };
  const told = ["added", "updated", "removed", "skipped"].filter((name) => counts[name] > 0);
  const changes = told.map((name) => `${counted(counts[name], "file")} ${name}`).join(", ");
  const calm = report.unchanged > 0 ? "No file has changed" : "No file that bethink can read was found";
  const isKept = (warning) => report.kept?.some((each) => each.what === "labels" && each.text === warning);
  return [changes || calm, ...report.warnings.filter((warning) => !isKept(warning))].join(". ");
}
