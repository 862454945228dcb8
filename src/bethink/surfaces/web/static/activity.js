// The Activity view: the collections and the work on them, and the sessions.

import { collectionsPanel } from "./collections.js";
import { el } from "./dom.js";
import { section } from "./parts.js";
import { conversationsPanel, recallsPanel } from "./sessions.js";

export function activityView() {
  const panels = [collectionsPanel(), recallsPanel(), conversationsPanel()];
  const [collections, recalls, conversations] = panels.map((panel) => panel.element);
  const element = el(
    "div.view.roomy",
    el("h1.unseen", "Activity"),
    section("Collections", "Folders and files that are kept in step. bethink never changes them.", collections),
    section("Recalls", "What each session asked for, and what it was given.", recalls),
    section("Conversations", "The logs that have been read, the latest first.", conversations),
  );
  return { element, refresh: () => Promise.all(panels.map((panel) => panel.refresh())), isLive: true };
}
