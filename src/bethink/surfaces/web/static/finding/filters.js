// The filters under a query. The daemon says what is wrong with their values.

import { button, el, fill, options, select } from "../lib/dom.js";
import { checkbox, field } from "../lib/parts.js";
import { KINDS, learnCollections, SPEAKERS } from "../lib/wording.js";
import { forDaemon, narrowed } from "./periods.js";

const TYPING_MILLISECONDS = 400;
const AGES = [
  ["", "Any time"],
  ["24h", "Past day"],
  ["7d", "Past week"],
  ["30d", "Past month"],
  ["1y", "Past year"],
];
const TEXTS = {
  since: ["Since", "2026-03 or 7d"],
  until: ["Until", "2026-09-20"],
  path: ["Path", "drafts or *.pdf"],
  project: ["Project", "a folder's name"],
  who: ["Speaker", "You, Assistant or a name"],
  tags: ["Tags", "infra, q3"],
};
export const TRUSTED_ONLY = { trusted_only: ["Trusted only", "Leave out what may carry an outsider's words"] };

/** `switches` maps an option of recall to its label and a hint. */
export function createFilters(onChange, switches) {
  const kind = select("Kind", [["", "Everything"], ...Object.entries(KINDS)]);
  const collection = select("Collection", []);
  const age = select("Age", AGES);
  const texts = mapValues(TEXTS, ([, placeholder]) => el("input", { placeholder, autocomplete: "off" }));
  const checks = mapValues(switches, ([label, hint]) => checkbox(label, hint));
  const inputs = { kind, collection, age, ...texts, ...mapValues(checks, ([input]) => input) };
  const more = el(
    "div.more",
    { hidden: true },
    Object.entries(texts).map(([name, input]) => field(TEXTS[name][0], input)),
    el(
      "div.switches",
      Object.values(checks).map(([, label]) => label),
    ),
    el(
      "datalist",
      { id: "speakers" },
      Object.values(SPEAKERS).map((value) => el("option", { value })),
    ),
  );
  const toggle = button("More filters", () => unfold(more.hidden), { look: "quiet", "aria-expanded": "false" });
  const period = el("span.chip.active", { hidden: true });
  const clear = button("Clear", reset, { look: "quiet", hidden: true });
  const row = el("div.row", kind, collection, age, toggle, period, clear);
  const element = el("form.filters", { oninput, onchange: changed, onsubmit: (e) => e.preventDefault() }, row, more);
  let [timer, names] = [null, []];
  texts.who.setAttribute("list", "speakers");

  function unfold(isOpen) {
    more.hidden = !isOpen;
    toggle.ariaExpanded = isOpen;
  }

  /** As they were typed or chosen. */
  function typed() {
    const all = mapValues(inputs, (input) => (input.type === "checkbox" ? input.checked : input.value.trim()));
    return Object.fromEntries(Object.entries(all).filter(([, value]) => value));
  }

  function restore(saved) {
    listCollections(saved.collection);
    for (const [name, input] of Object.entries(inputs)) {
      if (input.type === "checkbox") input.checked = Boolean(saved[name]);
      else input.value = saved[name] ?? "";
    }
    describe();
  }

  function bounds() {
    return { since: texts.since.value.trim() || age.value, until: texts.until.value.trim() };
  }

  /** As recall takes them. */
  function values() {
    const tags = texts.tags.value
      .split(",")
      .map((tag) => tag.trim().replace(/^#/, ""))
      .filter(Boolean);
    const all = { ...typed(), age: null, ...forDaemon(bounds()), tags: tags.length && tags };
    return Object.fromEntries(Object.entries(all).filter(([, value]) => value));
  }

  function oninput({ target }) {
    clearTimeout(timer);
    if (target.placeholder) timer = setTimeout(changed, TYPING_MILLISECONDS);
  }

  function changed(event) {
    clearTimeout(timer);
    if (event?.target === age) texts.since.value = texts.until.value = "";
    if (texts.since.value) age.value = "";
    describe();
    onChange();
  }

  function describe() {
    const { since, until, ...others } = typed();
    const count = Object.keys(others).filter((name) => more.contains(inputs[name])).length + Boolean(since || until);
    const span =
      since && until ? [...new Set([since, until])].join(" to ") : since ? `since ${since}` : `until ${until}`;
    fill(toggle, "More filters", count > 0 && el("span.count", count));
    fill(period, span).hidden = !(since || until);
    clear.hidden = Object.keys(typed()).length === 0;
  }

  function reset() {
    restore({});
    onChange();
  }

  function narrow(chosen) {
    ({ since: texts.since.value, until: texts.until.value } = narrowed(bounds(), chosen));
    changed();
  }

  function listCollections(chosen) {
    const all = [...new Set([...names, chosen])].filter(Boolean);
    fill(collection, options([["", "All collections"], ...all.map((name) => [name, name])])).value = chosen ?? "";
  }

  function setCollections(collections) {
    learnCollections(collections);
    const before = JSON.stringify(names);
    names = collections.map(({ name }) => name);
    const chosen = names.includes(collection.value) ? collection.value : "";
    if (before !== JSON.stringify(names) || chosen !== collection.value) listCollections(chosen);
    describe();
  }

  listCollections();
  return { element, typed, restore, values, reset, narrow, setCollections };
}

function mapValues(object, convert) {
  return Object.fromEntries(Object.entries(object).map(([name, value]) => [name, convert(value)]));
}
