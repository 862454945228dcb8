// Search as you type. The order of the hits is the daemon's.

import { here, remember } from "../lib/address.js";
import { call, complaint } from "../lib/api.js";
import { button, el } from "../lib/dom.js";
import { live, portion } from "../lib/live.js";
import { empty, gaps } from "../lib/parts.js";
import { counted, day } from "../lib/wording.js";
import { createFilters, TRUSTED_ONLY } from "./filters.js";
import { hitCard } from "./hit.js";
import { timeline } from "./timeline.js";
import { tie, why } from "./why.js";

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
  const filters = createFilters(() => search(PREVIEW), SWITCHES);
  const results = live(load, draw);
  const hits = portion("hits", FIRST_HITS, results.refresh, MOST_HITS);
  let [status, timer] = [null, null];
  results.element.classList.add("results");

  query.addEventListener("input", () => {
    clearTimeout(timer);
    keep();
    timer = setTimeout(() => search(PREVIEW), PAUSE_MILLISECONDS);
  });
  query.addEventListener("keydown", ({ key, isComposing }) => {
    if (key === "Enter" && !isComposing) search(RECALL);
  });

  function keep() {
    remember({ query: query.value, filters: filters.typed() });
  }

  function search(path) {
    clearTimeout(timer);
    if (!element.isConnected) return;
    keep();
    remember({ hits: FIRST_HITS });
    results.refresh(path);
  }

  async function load(signal, path = PREVIEW) {
    const [limit, wanted] = [hits.size(), filters.values()];
    const request = { query: query.value, limit, explain: true, ...wanted };
    const found = query.value.trim() ? await call(path, request, signal) : null;
    if (found?.results.length) return { results: found.results, gaps: found.gaps, limit };
    const { passages, collections } = (status = (!found && status) || (await call("/api/status", {}, signal)));
    return { passages, collections: collections.length, gaps: found?.gaps, isFiltered: Object.keys(wanted).length > 0 };
  }

  function draw(found) {
    if (found.results) return listing(found);
    if (found.passages === 0 || !found.gaps) return welcome(found);
    const advice = found.isFiltered ? "Nothing within these filters matches." : "Try other words, or fewer.";
    const clear = found.isFiltered && button("Clear the filters", filters.reset);
    return [empty("No matches", advice, clear), gaps(found.gaps)];
  }

  function listing(found) {
    const primary = found.results.filter((hit) => !hit.supplementary);
    const supporting = (hit) => found.results.filter((each) => each.supports === hit.id);
    const items = primary.map((hit, place) =>
      el(
        "li",
        hitCard(hit, place + 1, why(hit)),
        supporting(hit).map((each) => el("div.supporting", hitCard(each, "↳", tie(each)))),
      ),
    );
    return [
      timeline(primary, filters.narrow),
      el("p.summary", { role: "status" }, summary(primary)),
      gaps(found.gaps),
      el("ol.hits", items),
      hits.more(primary.length === found.limit),
    ];
  }

  /** An entry of the history that has no search of its own takes over the one in the fields. */
  function enter() {
    const { state } = here();
    if (state.query === undefined) return keep();
    query.value = state.query;
    filters.restore(state.filters);
  }

  async function refresh() {
    status = await call("/api/status").catch((error) => void complaint(error));
    if (status) filters.setCollections(status.collections);
    await results.refresh();
  }

  function focus() {
    query.focus({ preventScroll: true });
    query.select();
  }

  const element = el("div.view", el("h1.unseen", "Search"), query, filters.element, results.element);
  return { element, enter, refresh, focus };
}

function summary(hits) {
  const times = hits.map((hit) => Date.parse(hit.created_at));
  const days = new Set([day(Math.min(...times)), day(Math.max(...times))]);
  return `${counted(hits.length, "hit")}, from ${[...days].join(" to ")}`;
}

function welcome({ passages, collections }) {
  if (passages === 0) {
    const advice = "Add a folder of documents or logs, or run `bethink setup` to connect your agents.";
    return empty("Nothing to search yet", advice, el("a.button.primary", { href: "#activity" }, "Add a folder"));
  }
  const from = collections ? `, from ${counted(collections, "collection")}` : "";
  const advice = "Type words or a question. A time helps, as in “what did we decide last week?”.";
  return empty(`${counted(passages, "passage")} to search${from}`, advice);
}
