// Forgetting: first shows all that would go, and afterwards lists the copies that remain.

import { call, change } from "../lib/api.js";
import { announce, button, el } from "../lib/dom.js";
import { confirmation, information, reporting } from "../lib/notices.js";
import { facts, prose, sentence } from "../lib/parts.js";
import { counted, KINDS, sessionName } from "../lib/wording.js";

const FORGET = "/api/memory/forget";
const FOR_GOOD = "It is purged from the catalog, the indexes, the files and the history. This cannot be undone.";
const STEP = 50;

export function forgetPassage(id) {
  return forget("Forget this for good?", null, { id });
}

export function forgetSession(session, harness) {
  const what = ["All of ", el("b", sessionName(session, harness)), " goes, with its subagents and its notes. "];
  return forget("Forget this session for good?", what, { session, harness });
}

function forget(title, what, target) {
  const action = async () => {
    const { forgotten, copies } = await change(FORGET, target);
    announce("forgotten", forgotten);
    information(
      "Forgotten",
      el("p", `Purged ${counted(forgotten.length, "passage")}. Copies may remain here:`),
      el(
        "ul.listed",
        { tabindex: 0 },
        copies.map((copy) => el("li", sentence(copy.about), facts(copy.path))),
      ),
    );
  };
  return reporting(async () => {
    const { would_go: texts = [] } = await call(FORGET, { ...target, dry_run: true });
    const lead = el("p", what, texts.length > 1 ? `These ${counted(texts.length, "passage")} go:` : "This goes:");
    const list = el("ul.listed", { tabindex: 0 }, wordings(texts));
    confirmation({ title, body: [lead, list, el("p", FOR_GOOD)], verb: "Forget", action, destroys: true });
  })();
}

function wordings(texts) {
  const row = ({ kind, text, is_earlier: isEarlier }) =>
    el("li", kind !== "turn" && facts(KINDS[kind], isEarlier && "an earlier wording, in the history"), prose(text));
  const showMore = () => {
    const list = more.parentElement;
    more.replaceWith(...wordings(texts.slice(STEP)));
    list.focus();
  };
  const more =
    texts.length > STEP &&
    el("li", button(`${counted(texts.length - STEP, "more", "more")}`, showMore, { look: "wide" }));
  return [...texts.slice(0, STEP).map(row), ...(more ? [more] : [])];
}
