// Puts the daemon's explanation of a hit's rank into words.

import { el } from "../lib/dom.js";
import { facts, gauge } from "../lib/parts.js";
import { percent } from "../lib/wording.js";

const FOUND_BY = {
  keyword: "Found by its words",
  vector: "Found by its meaning",
  hybrid: "Found by words and meaning",
  context: "Next to a match",
  graph: "Tied to a match",
};
const TIES = { link: "The hit above links here", backlink: "Links to the hit above" };
const SIGNALS = {
  words: "Matches your words",
  nearby_words: "Your words, here or nearby",
  closest_words: "Words like yours, here or nearby",
  meaning: "Close in meaning",
  nearby_meaning: "Meaning, here or nearby",
  like_the_best: "Like the best hits",
  reply: "Answers a matching question",
  speaker: "The speaker you named",
  date: "From the time you named",
  tells_when: "Mentions a time",
  length: "Length",
  opening: "Starts its turn",
  owner: "You said it",
  commit: "A commit or pull request",
  report: "A subagent's report",
  call: "A tool call",
  output: "A command's output",
  conclusion: "Ends a piece of work",
  exchange: "Ends work that has your words",
  fix: "Follows what you quoted",
  episode: "From when this was most discussed",
  latest: "Later matches exist",
  all_words: "Has every word",
  identifier: "Has the exact identifier",
};
const SCORES = { final_score: "score", bm25_score: "BM25", vector_score: "cosine", rerank_score: "reranker" };

export function why(hit) {
  const { signals = {}, weights = {}, ...scores } = hit.explain;
  const points = Object.entries(signals).map(([name, value]) => [name, value * weights[name]]);
  const telling = points.filter(([, value]) => Math.abs(value) >= 0.005).sort((a, b) => b[1] - a[1]);
  const widest = Math.max(...telling.map(([, value]) => Math.abs(value)));
  const figures = Object.entries(SCORES).filter(([name]) => name in scores);
  return el(
    "details.why",
    { "data-key": hit.id },
    el(
      "summary",
      gauge(hit.confidence, "Confidence"),
      `${percent(hit.confidence)} confidence · ${FOUND_BY[hit.source]} · `,
      el("span.link", "Why here?"),
    ),
    el(
      "table",
      telling.map(([name, value]) => signalRow(name, value, widest)),
    ),
    facts(figures.map(([name, label]) => `${label} ${scores[name].toFixed(2)}`)),
  );
}

export function tie(hit) {
  const reason = hit.explain?.tie ?? "";
  return facts(TIES[reason] ?? (hit.source === "graph" ? `Related: ${reason}` : "Said next to the hit above"));
}

function signalRow(name, points, widest) {
  const bar = el(points > 0 ? "span.bar" : "span.bar.against");
  bar.style.setProperty("--share", Math.abs(points) / widest);
  const figure = `${points > 0 ? "+" : "−"}${Math.abs(points).toFixed(2)}`;
  return el("tr", el("th", { scope: "row" }, SIGNALS[name] ?? name), el("td", figure), el("td", bar));
}
