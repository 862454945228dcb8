// The filters under a query. Their values go to the daemon as they are, and it says what is wrong with them.

import { button, el, fill, options, select } from "./dom.js";
import { checkbox, field } from "./parts.js";
import { KINDS } from "./wording.js";

const AGES = [["", "Any time"], ["24h", "Past day"], ["7d", "Past week"], ["30d", "Past month"], ["1y", "Past year"]];
const TEXTS = {
  since: ["Since", "2026-03 or 7d"],
  until: ["Until", "2026-09-20"],
  path: ["Path", "drafts or *.pdf"],
  project: ["Project", "a folder's name"],
  who: ["Speaker", "owner, assistant, output or a name"],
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
  const more = el(
    "div.more",
    { hidden: true },
    Object.entries(texts).map(([name, input]) => field(TEXTS[name][0], input)),
    el("div.switches", Object.values(checks).map(([, label]) => label)),
  );
  const toggle = button("More filters", () => unfold(more.hidden), { look: "quiet", "aria-expanded": "false" });
  const period = el("span.chip.active", { hidden: true });
  const clear = button("Clear", reset, { look: "quiet", hidden: true });
  const row = el("div.row", kind, collection, age, toggle, period, clear);
  const element = el("form.filters", { onchange: changed, onsubmit: (event) => event.preventDefault() }, row, more);

  function unfold(isOpen) {
    more.hidden = !isOpen;
    toggle.ariaExpanded = isOpen;
  }

  function values() {
    const typed = mapValues(texts, (input) => input.value.trim());
    const tags = typed.tags.split(",").map((tag) => tag.trim().replace(/^#/, "")).filter(Boolean);
    const chosen = { kind: kind.value, collection: collection.value, since: typed.since || age.value };
    const all = { ...typed, ...chosen, tags: tags.length && tags, ...mapValues(checks, ([input]) => input.checked) };
    return Object.fromEntries(Object.entries(all).filter(([, value]) => value));
  }

  function changed(event) {
    if (event?.target === age) texts.since.value = texts.until.value = "";
    if (texts.since.value) age.value = "";
    const count = more.querySelectorAll("input:checked, input[placeholder]:not(:placeholder-shown)").length;
    fill(toggle, "More filters", count > 0 && el("span.count", count));
    fill(period, texts.since.value).hidden = !texts.since.value || texts.since.value !== texts.until.value;
    clear.hidden = Object.keys(values()).length === 0;
    onChange();
  }

  function reset() {
    element.reset();
    changed();
  }

  function setPeriod(name) {
    texts.since.value = texts.until.value = name;
    changed();
  }

  function setCollections(collections) {
    const chosen = collection.value;
    fill(collection, options([["", "All collections"], ...collections.map(({ name }) => [name, name])]));
    collection.value = collections.some(({ name }) => name === chosen) ? chosen : "";
  }

  setCollections([]);
  return { element, values, reset, setPeriod, setCollections };
}

function mapValues(object, convert) {
  return Object.fromEntries(Object.entries(object).map(([name, value]) => [name, convert(value)]));
}
