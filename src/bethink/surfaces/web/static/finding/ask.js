// A question, its answer as it is written, and citations that open their passages.

import { here, remember } from "../lib/address.js";
import { call, complaint, latestOnly, Outage, stream } from "../lib/api.js";
import { button, el, fill, lengthOf, marked } from "../lib/dom.js";
import { chip, empty, facts, gaps, labels, problem, prose } from "../lib/parts.js";
import { counted } from "../lib/wording.js";
import { createFilters, TRUSTED_ONLY } from "./filters.js";
import { card } from "./hit.js";
import { closeReader, openReader } from "./reader.js";

const METHODS = { model: "Written by your model from", quotes: "Quoted from" };

export function askView() {
  const attributes = { placeholder: "Ask a question", "aria-label": "Question", autocomplete: "off", oninput: edited };
  const question = el("input.query", attributes);
  const filters = createFilters(edited, TRUSTED_ONLY);
  const [caption, result] = [el("div.asked"), el("div.results", invitation())];
  const nextSignal = latestOnly();
  let [asked, shownIds] = [null, []];

  const typed = () => ({ question: question.value.trim(), filters: filters.typed() });
  const isAnswered = () => JSON.stringify(asked) === JSON.stringify(typed());

  /** An answer names its question, and says when the fields no longer hold that. */
  function edited() {
    if (element.isConnected) remember({ ...typed(), isAsked: isAnswered() });
    const why = asked?.question === typed().question ? "Asked with other filters" : "An earlier question";
    fill(caption, asked && [el("h2", { dir: "auto" }, asked.question), !isAnswered() && chip(why, "warning")]);
  }

  function clear() {
    nextSignal();
    [asked, shownIds] = [null, []];
    fill(result, invitation());
    edited();
  }

  async function ask() {
    clear();
    if (!typed().question) return;
    const signal = nextSignal();
    asked = typed();
    edited();
    const text = prose();
    const stop = () => {
      nextSignal();
      fill(state, facts("Stopped"));
    };
    const state = el("footer", el("p.facts.working", "Reading the best passages"), button("Stop", stop));
    fill(result, el("article.answer", text, state));
    let written = "";
    try {
      for await (const step of stream("/api/memory/ask", { question: asked.question, ...filters.values() }, signal)) {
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

  /** The history keeps no answer, since that may be forgotten. So after a reload the question is asked again. */
  function enter() {
    const { state } = here();
    if (state.question !== undefined) {
      question.value = state.question;
      filters.restore(state.filters);
    }
    if (state.isAsked && !isAnswered()) ask();
    else edited();
  }

  /** An answer must not go on showing what has been forgotten or removed. */
  async function refresh() {
    const ids = shownIds;
    try {
      filters.setCollections((await call("/api/status")).collections);
      await Promise.all(ids.map((id) => call("/api/memory/show", { id, around: 0 })));
    } catch (error) {
      if (complaint(error) && !(error instanceof Outage) && ids === shownIds) clear();
    }
  }

  function onsubmit(event) {
    event.preventDefault();
    closeReader();
    ask();
  }

  const asking = el("form.asking", { onsubmit }, question, el("button.primary", "Ask"));
  const element = el("div.view", el("h1.unseen", "Ask"), asking, filters.element, caption, result);
  return { element, enter, refresh, focus: () => question.focus({ preventScroll: true }) };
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
  const open = (citation, quote) =>
    openReader(citation.id, spansOf([quote], passageOf(citation)), { takesFocus: true });
  const link = (_, [, , citation, quote]) =>
    button(citation.number, () => open(citation, quote), {
      look: "marker",
      title: quote,
      "aria-label": `Source ${citation.number}`,
    });
  const footer = basis(answer);
  return [
    el("article.answer", { role: "status" }, prose(marked(answer.text, markers, link)), footer && el("footer", footer)),
    gaps(answer.gaps),
    markers.length > 0 && el("h2", "Sources"),
    el(
      "ol.hits",
      answer.citations.map((citation) => el("li", source(citation, passageOf(citation)))),
    ),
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
