// The Activity view: the collections and the work on them, and the latest recalls.

import { section, titled } from "../lib/parts.js";
import { collectionsPanel } from "./collections.js";
import { recallsPanel } from "./recalls.js";

export function activityView() {
  const [collections, recalls] = [collectionsPanel(), recallsPanel()];
  const element = titled(
    "Activity",
    "What bethink reads, and what it is asked.",
    section(
      "Collections",
      "Folders and files that are kept in step. bethink never changes them.",
      collections.elements,
    ),
    section("Recalls", "What each session searched for, and what it was given.", recalls.element),
  );
  return { element, refresh: () => Promise.all([collections.refresh(), recalls.refresh()]), tick: collections.tick };
}
