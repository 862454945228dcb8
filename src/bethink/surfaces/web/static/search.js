// Search as you type. The order of the hits is the daemon's.

import { call, latestOnly } from "./api.js";
import { button, el, fill } from "./dom.js";
import { createFilters, TRUSTED_ONLY } from "./filters.js";
import { hitCard } from "./hit.js";
import { reportingIn } from "./notices.js";
import { empty, gaps } from "./parts.js";
import { timeline } from "./timeline.js";
import { tie, why } from "./why.js";
import { counted } from "./wording.js";

const PAUSE_MILLISECONDS = 150;
const FIRST_HITS = 20;
const MOST_HITS = 100;
// A preview is a recall that stays out of the recall log, which half-typed queries would flood.
const PREVIEW = "/api/page/preview";
const RECALL = "/api/memory/recall";
const SWITCHES = {
  ...TRUSTED_ONLY,
  rerank: ["Rerank", "Slower: a second model reads the best hits"],
  syntax: ["Query language", 'Read "phrases", AND, OR, NOT and title:'],
};

export function searchView() {
  const placeholder = "Search documents, conversations and notes";
  const query = el("input.query", { type: "search", placeholder, "aria-label": "Search", autocomplete: "off" });
  const filters = createFilters(() => search(PREVIEW, FIRST_HITS), SWITCHES);
  const results = el("div.results");
  const nextSignal = latestOnly();
  let [status, shownLimit, timer] = [null, FIRST_HITS, null];

  query.addEventListener("input", () => {
    clearTimeout(timer);
    timer = setTimeout(() => search(PREVIEW, FIRST_HITS), PAUSE_MILLISECONDS);
  });
  query.addEventListener("keydown", ({ key, isComposing }) => {
    if (key === "Enter" && !isComposing) search(RECALL, FIRST_HITS);
  });

  async function search(path, limit) {
    clearTimeout(timer);
    const signal = nextSignal();
    shownLimit = limit;
    results.ariaBusy = "true";
    await reportingIn(results, async () => {
      if (!query.value.trim()) return fill(results, status && welcome(status));
      const found = await call(path, { query: query.value, limit, explain: true, ...filters.values() }, signal);
      return fill(results, found.results.length ? listing(found, limit) : nothing(found));
    })();
    if (!signal.aborted) results.ariaBusy = null;
  }

  function listing(found, limit) {
    const primary = found.results.filter((hit) => !hit.supplementary);
    const supporting = (hit) => found.results.filter((each) => each.supports === hit.id);
    const items = primary.map((hit, place) =>
      el(
        "li",
        hitCard(hit, place + 1, why(hit)),
        supporting(hit).map((each) => el("div.supporting", hitCard(each, "↳", tie(each)))),
      ),
    );
    const mayBeMore = primary.length === limit && limit < MOST_HITS;
    return [
      timeline(primary, filters.setPeriod),
      el("p.summary", { role: "status" }, found.summary),
      gaps(found.gaps),
      el("ol.hits", items),
      mayBeMore && button("Show more", () => search(PREVIEW, MOST_HITS), { look: "wide" }),
    ];
  }

  function nothing(found) {
    if (status?.passages === 0) return welcome(status);
    const isFiltered = Object.keys(filters.values()).length > 0;
    const advice = isFiltered ? "Nothing within these filters matches." : "Try other words, or fewer.";
    return [empty("No matches", advice, isFiltered && button("Clear the filters", filters.reset)), gaps(found.gaps)];
  }

  const refresh = reportingIn(results, async () => {
    status = await call("/api/status");
    filters.setCollections(status.collections);
    await search(PREVIEW, shownLimit);
  });

  function focus() {
    query.focus();
    query.select();
  }

  return { element: el("div.view", el("h1.unseen", "Search"), query, filters.element, results), refresh, focus };
}

function welcome({ passages, collections }) {
  if (passages === 0) {
    const advice = "Add a folder of documents or logs, or run `bethink setup` to connect your agents.";
    return empty("Nothing to search yet", advice, el("a.button.primary", { href: "#activity" }, "Add a folder"));
  }
  const from = collections.length ? `, from ${counted(collections.length, "collection")}` : "";
  const advice = "Type words or a question. A time helps, as in “what did we decide last week?”.";
  return empty(`${counted(passages, "passage")} to search${from}`, advice);
}
