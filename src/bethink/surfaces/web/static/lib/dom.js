// Builds elements. A string only ever becomes a text node, so no indexed text can be markup.

// Characters that show as nothing, or turn the text around. They could hide words from the owner but not from a model.
const UNSEEN = /[\0-\x08\x0b\x0e-\x1f\x7f-\x9f\u200b\u202a-\u202e\u2060-\u2069\ufeff\u{e0000}-\u{e01ef}]/gu;

export function revealed(text) {
  return text.replace(UNSEEN, (unseen) => `‹U+${unseen.codePointAt(0).toString(16).toUpperCase().padStart(4, "0")}›`);
}

function nodes(children) {
  const present = children.flat(Infinity).filter((child) => child instanceof Node || (child && child !== true));
  return present.map((child) => (child instanceof Node ? child : revealed(String(child))));
}

/** `el("a.quiet", {onclick}, "text")`. The attributes may be left out, and children that are falsy are. */
export function el(selector, ...rest) {
  const [tag, ...classes] = selector.split(".");
  const element = document.createElement(tag);
  if (classes.length) element.classList.add(...classes);
  const attributes = rest[0]?.constructor === Object ? rest.shift() : {};
  for (const [name, value] of Object.entries(attributes)) {
    if (name.startsWith("on")) element.addEventListener(name.slice(2), value);
    else if (value !== false && value != null) element.setAttribute(name, value === true ? "" : value);
  }
  return fill(element, ...rest);
}

export function fill(element, ...children) {
  element.replaceChildren(...nodes(children));
  return element;
}

/** It ignores presses while its action is under way. */
export function button(label, action, { look = "", ...attributes } = {}) {
  const element = el(`button${look && "."}${look}`, { type: "button", ...attributes }, label);
  element.addEventListener("click", () => whileBusy(element, action));
  return element;
}

export function form(selector, action, ...children) {
  const element = el(`form${selector}`, ...children);
  element.addEventListener("submit", (event) => {
    event.preventDefault();
    whileBusy(element, action);
  });
  element.addEventListener("keydown", (event) => {
    if (event.key !== "Enter" || !(event.ctrlKey || event.metaKey)) return;
    event.preventDefault();
    element.requestSubmit();
  });
  return element;
}

async function whileBusy(element, action) {
  if (element.ariaBusy) return;
  element.ariaBusy = "true";
  try {
    await action();
  } finally {
    element.ariaBusy = null;
  }
}

export function select(label, choices) {
  return el("select", { "aria-label": label }, options(choices));
}

export function options(choices) {
  return choices.map(([value, text]) => el("option", { value }, text));
}

/** The text with each span wrapped. The daemon's offsets count code points, where a string's count UTF-16 units. */
export function marked(text, spans, wrap = (piece) => el("mark", piece)) {
  const characters = Array.from(text);
  const pieces = [];
  let done = 0;
  for (const span of spans) {
    const [start, end] = span;
    pieces.push(characters.slice(done, start).join(""), wrap(characters.slice(start, end).join(""), span));
    done = end;
  }
  return [...pieces, characters.slice(done).join("")];
}

export function lengthOf(text) {
  return Array.from(text).length;
}

/**
 * A page-wide message: "changed" after a write, "forgotten" with ids, "stepped" with the item that a key moved to, and
 * "connection" with what is wrong, or null.
 */
export function announce(name, detail) {
  document.dispatchEvent(new CustomEvent(name, { detail }));
}
