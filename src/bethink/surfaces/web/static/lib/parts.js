// Small pieces that several views use.

import { sessionHref } from "./address.js";
import { button, el, fill, revealed } from "./dom.js";
import { counted, sessionName } from "./wording.js";

const LONG_CHARACTERS = 1600;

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

/** For long lists, where "private" on every row would say nothing. */
export function flags(labelled) {
  const [untrusted, sensitivity] = labels(labelled);
  return [untrusted, labelled.class === "secret" && sensitivity];
}

/** Facts in a row, each on its own, so that text from right to left cannot reorder the others. */
export function facts(...items) {
  return el(
    "p.facts",
    items
      .flat()
      .filter(Boolean)
      .map((item) => el("bdi", item)),
  );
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

/** The start of a text, and a button for the rest. */
export function longProse(text) {
  const characters = Array.from(text);
  if (characters.length < 1.25 * LONG_CHARACTERS) return prose(text);
  const showAll = () => fill(element, prose(text)).focus({ preventScroll: true });
  const rest = button(`Show all ${counted(characters.length, "character")}`, showAll, { look: "link" });
  const element = el("div", { tabindex: -1 }, prose(characters.slice(0, LONG_CHARACTERS).join(""), "…"), rest);
  return element;
}

/** Unseen characters are spelt out, so that what is saved is what the owner saw. */
export function editor(text, label) {
  const input = el("textarea", { rows: 5, required: true, dir: "auto", "aria-label": label });
  input.value = revealed(text);
  return input;
}

/** Whether an editor holds just what it would show for a text. */
export function isUntouched(input, text) {
  return input.value === editor(text).value;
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
  return el("div.empty", el("h2", title), el("p", sentence(advice)), ...more);
}

export function hint(text) {
  return el("p.hint.card", sentence(text));
}

export function caution(...text) {
  return el("p.caution", ...text);
}

/** A view with a visible title, and a line on what it is for. */
export function titled(title, about, ...children) {
  return el("div.view.roomy", el("header.title", el("h1", title), el("p.about", about)), ...children);
}

/** A summary that unfolds. Its key keeps it open when it is drawn anew. */
export function fold(selector, key, summary, ...content) {
  return el(`details.folded${selector}`, { "data-key": key }, el("summary", summary), ...content);
}

export function sessionLink(where, more = {}) {
  return where.session && el("a", { href: sessionHref(where, more) }, sessionName(where.session, where.harness));
}

export function section(title, about, ...children) {
  return el(
    "section",
    { "aria-label": title },
    el("h2", title),
    about && el("p.about", about),
    el("div.stack", children),
  );
}

export function gaps(list) {
  return (
    list.length > 0 &&
    el(
      "ul.gaps",
      list.map((gap) => el("li", sentence(gap))),
    )
  );
}

export function causes(title, list) {
  return (
    list.length > 0 &&
    el(
      "div.causes",
      el("b", title),
      el(
        "ul",
        list.map((cause) => el("li", cause)),
      ),
    )
  );
}

export function field(label, input) {
  return el("label.field", el("span", label), input);
}

export function checkbox(label, title = null) {
  const input = el("input", { type: "checkbox" });
  return [input, el("label.check", { title }, input, label)];
}
