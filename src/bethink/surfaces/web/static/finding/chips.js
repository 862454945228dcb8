// What is to be known about a passage at a glance.

import { chip, labels } from "../lib/parts.js";

export function chipsOf(hit) {
  return [
    hit.pinned && chip("pinned"),
    hit.tags.slice(0, 3).map((tag) => chip(`#${tag}`)),
    hit.status && chip(hit.reason ? `${hit.status}: ${hit.reason}` : hit.status, "warning", "It no longer holds"),
    hit.stale && chip("stale", "warning", "The file has changed or gone since it was read"),
    hit.outdated_by && chip("may be outdated", "warning", "A later passage may overrule it"),
    hit.changed_since && chip("file changed since", "warning", hit.changed_since.map(({ path }) => path).join(", ")),
    labels(hit),
  ];
}
