// A question, its answer as it is written, and citations that open their passages.

import { call, complaint, latestOnly, stream } from "./api.js";
import { button, el, fill, lengthOf, marked } from "./dom.js";
import { createFilters, TRUSTED_ONLY } from "./filters.js";
import { card } from "./hit.js";
import { empty, facts, gaps, labels, problem, prose } from "./parts.js";
import { closeReader, openReader } from "./reader.js";
import { counted } from "./wording.js";

const METHODS = { model: "Written by your model from", quotes: "Quoted from" };

export function askView() {
  const placeholder = "Ask a question";
  const question = el("input.query", { placeholder, "aria-label": "Question", autocomplete: "off" });
  const filters = createFilters(() => {}, TRUSTED_ONLY);
  const result = el("div.results", invitation());
  const nextSignal = latestOnly();
  let shownIds = [];

  async function ask(event) {
    event.preventDefault();
    const signal = nextSignal();
    closeReader();
    shownIds = [];
    if (!question.value.trim()) return fill(result, invitation());
    const text = prose();
    const stop = () => {
      nextSignal();
      fill(state, facts("Stopped"));
    };
    const state = el("footer", el("p.facts.working", "Reading the best passages"), button("Stop", stop));
    fill(result, el("article.answer", text, state));
    let written = "";
    try {
      const request = { question: question.value, ...filters.values() };
      for await (const step of stream("/api/memory/ask", request, signal)) {
        if (step.passages) {
          shownIds = step.passages.map((passage) => passage.id);
          fill(state, basis(step), button("Stop", stop));
        }
        if (step.event === "text") fill(text, (written += step.text));
        if (step.event === "finished") fill(result, answered(step.answer));
      }
    } catch (error) {
      const message = complaint(error);
      if (message) fill(result, written && el("article.answer", text), problem(message));
    }
  }

  async function refresh() {
    try {
      filters.setCollections((await call("/api/status")).collections);
    } catch (error) {
      complaint(error); // The banner tells of it.
    }
  }

  // An answer must not go on showing what has been forgotten.
  document.addEventListener("forgotten", ({ detail: ids }) => {
    if (!shownIds.some((id) => ids.includes(id))) return;
    nextSignal();
    fill(result, invitation());
  });

  const asking = el("form.asking", { onsubmit: ask }, question, el("button.primary", "Ask"));
  const element = el("div.view", el("h1.unseen", "Ask"), asking, filters.element, result);
  return { element, refresh, focus: () => question.focus() };
}

function invitation() {
  const advice = "The answer comes from your documents, conversations and notes. Each claim cites its passage.";
  return empty("Ask what you once knew", advice);
}

function basis({ method, passages, ...labelled }) {
  if (method === "none") return null;
  return [facts(`${METHODS[method]} ${counted(passages.length, "passage")}`), el("span.chips", labels(labelled))];
}

function answered(answer) {
  const passageOf = (citation) => answer.passages[citation.number - 1];
  const markers = answer.citations
    .flatMap((citation) => citation.mentions.map(({ at, quote }) => [at, at + citation.marker.length, citation, quote]))
    .sort(([a], [b]) => a - b);
  const link = (_, [, , citation, quote]) =>
    button(citation.number, () => openReader(citation.id, spansOf([quote], passageOf(citation))), {
      look: "marker",
      title: quote,
      "aria-label": `Source ${citation.number}`,
    });
  const footer = basis(answer);
  return [
    el("article.answer", { role: "status" }, prose(marked(answer.text, markers, link)), footer && el("footer", footer)),
    gaps(answer.gaps),
    markers.length > 0 && el("h2", "Sources"),
    el("ol.hits", answer.citations.map((citation) => el("li", source(citation, passageOf(citation))))),
  ];
}

function source(citation, passage) {
  const quotes = [...new Set(citation.mentions.map(({ quote }) => quote))];
  const body = quotes.map((quote) => el("blockquote", prose(quote)));
  return card(passage, { mark: citation.number, spans: spansOf(quotes, passage), body });
}

function spansOf(quotes, { content, content_start: offset }) {
  const found = quotes.filter((quote) => quote && content.includes(quote));
  const spans = found.map((quote) => {
    const start = offset + lengthOf(content.slice(0, content.indexOf(quote)));
    return [start, start + lengthOf(quote)];
  });
  return spans.sort(([a], [b]) => a - b).filter(([start], at) => at === 0 || start >= spans[at - 1][1]);
}
