// The Memory view: what awaits review, the two identity files, a new note, and the history.

import { call, change, latestOnly } from "./api.js";
import { button, el, fill, form } from "./dom.js";
import { historyList } from "./history.js";
import { identityCard } from "./identity.js";
import { reportingIn, toast } from "./notices.js";
import { section } from "./parts.js";
import { openReader } from "./reader.js";
import { reviewList } from "./review.js";

const FIRST_CHANGES = 15;

export function memoryView() {
  const [failure, review, history] = [el("div"), el("div.stack"), el("div")];
  const memory = identityCard("memory", "What an agent must always know", "Deploys go out on Thursdays.");
  const user = identityCard("user", "Who you are", "Prefers short answers, with the command first.");
  const nextSignal = latestOnly();
  let limit = FIRST_CHANGES;

  const refresh = reportingIn(failure, async () => {
    const signal = nextSignal();
    const [waiting, identity, { changes }] = await Promise.all([
      call("/api/memory/review", {}, signal),
      call("/api/memory/identity", {}, signal),
      call("/api/memory/history", { limit: limit + 1 }, signal),
    ]);
    fill(failure);
    fill(review, reviewList(waiting));
    memory.show(identity.memory);
    user.show(identity.user);
    const older = changes.length > limit && button("Show older changes", showOlder, { look: "wide" });
    fill(history, historyList(changes.slice(0, limit)), older);
  });

  function showOlder() {
    limit *= 4;
    return refresh();
  }

  const element = el(
    "div.view.roomy",
    el("h1.unseen", "Memory"),
    failure,
    section("Review", "What untrusted or secret sessions wanted kept, and rules found in your own words.", review),
    section("Identity", "Given whole to every session at its start.", el("div.pair", memory.element, user.element)),
    section("Notes", "Everything else. Agents find notes by searching, and so do you.", noteForm()),
    section("History", null, history),
  );
  return { element, refresh, isLive: true };
}

function noteForm() {
  const text = el("textarea", { rows: 1, required: true, placeholder: "Write a note", "aria-label": "New note" });
  const failure = el("div");
  const save = reportingIn(failure, async () => {
    const { id, redacted } = await change("/api/memory/remember", { content: text.value });
    text.value = "";
    fill(failure);
    toast(redacted ? "Note saved, with credentials redacted" : "Note saved", { action: button("Open", () => openReader(id)) });
  });
  return form("", save, el("div.entering", text, el("button", "Save note")), failure);
}
