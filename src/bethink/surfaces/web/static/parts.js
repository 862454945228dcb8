// Small pieces that several views use.

import { el } from "./dom.js";

const CLASSES = {
  public: "Anyone may read it",
  private: "For you and your agents",
  secret: "Kept from agents, unless their clearance is raised",
};

export function chip(text, look = "plain", title = null) {
  return el(`span.chip.${look}`, { title }, text);
}

export function labels(labelled) {
  return [
    labelled.untrusted && chip("untrusted", "warning", "It may carry an outsider's words"),
    chip(labelled.class, labelled.class === "secret" ? "danger" : "plain", CLASSES[labelled.class]),
  ];
}

/** Facts in a row, each on its own, so that text from right to left cannot reorder the others. */
export function facts(...items) {
  return el("p.facts", items.flat().filter(Boolean).map((item) => el("bdi", item)));
}

export function gauge(share, label, look = "plain") {
  const values = { "aria-valuenow": Math.min(share, 1), "aria-valuemax": 1 };
  const element = el(`span.gauge.${look}`, { role: "meter", "aria-label": label, ...values });
  element.style.setProperty("--share", share);
  return element;
}

export function prose(...text) {
  return el("p.prose", { dir: "auto" }, ...text);
}

/** A message of the daemon's or of ours, as a sentence, with `commands` set as code. */
export function sentence(message) {
  const text = message.replace(/^[a-z](?=[a-z]*\s)/, (first) => first.toUpperCase()).replace(/(?<![.!?])$/, ".");
  return text.split(/`([^`]+)`/).map((piece, index) => (index % 2 ? el("code", piece) : piece));
}

export function problem(message) {
  return el("p.problem", { role: "alert" }, sentence(message));
}

export function empty(title, advice, ...more) {
  return el("div.empty", el("h3", title), el("p", sentence(advice)), ...more);
}

export function section(title, about, ...children) {
  return el("section", { "aria-label": title }, el("h2", title), about && el("p.about", about), ...children);
}

export function gaps(list) {
  return list.length > 0 && el("ul.gaps", list.map((gap) => el("li", sentence(gap))));
}

export function causes(title, list) {
  return list.length > 0 && el("div.causes", el("h4", title), el("ul", list.map((cause) => el("li", cause))));
}

export function field(label, input) {
  return el("label.field", el("span", label), input);
}

export function checkbox(label, title = null) {
  const input = el("input", { type: "checkbox" });
  return [input, el("label.check", { title }, input, label)];
}
