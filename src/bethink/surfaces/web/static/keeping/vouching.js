// Vouching, which first shows what it would release, and the way back.

import { call, change } from "../lib/api.js";
import { el } from "../lib/dom.js";
import { confirmation, reporting, toastWithUndo } from "../lib/notices.js";
import { caution, facts, prose } from "../lib/parts.js";
import { counted, KINDS } from "../lib/wording.js";

export function previewVouch(source, accept = undefined) {
  return reporting(() => askToVouch(source, accept))();
}

/** `accept` gives the vouch, and returns its number in the history. */
export async function askToVouch(source, accept = vouchFor) {
  const preview = await call("/api/memory/preview-vouch", { source });
  const { meaning, sessions, characters, passages, examples } = preview;
  const released = `${counted(characters, "character")} in ${counted(passages, "passage")}`;
  const example = (each) =>
    el("li", facts(KINDS[each.kind], each.class === "secret" && "stays secret"), prose(each.opening));
  const effect = passages
    ? `It makes ${counted(sessions, "session")} clean, and releases ${released} to your agents, such as:`
    : `It makes ${counted(sessions, "session")} clean and releases no text now. It also holds for what is read later.`;
  const body = [
    el("p", el("code", preview.source)),
    caution(`This ${meaning}.`),
    el("p", effect),
    examples.length > 0 && el("ul.listed", { tabindex: 0 }, examples.map(example)),
    el("p.hint", "You can withdraw it under Trust at any time. The labels then return."),
  ];
  const action = async () => toastWithUndo(`Vouched for ${preview.source}`, await accept(preview.source));
  confirmation({ title: "Vouch for this source?", body, verb: "Vouch", action });
}

/** For a note, `text` is the words that were shown. */
export async function vouchFor(source, text = undefined) {
  return (await change("/api/memory/vouch", { source, text })).change;
}

export function withdraw(source) {
  const action = async () => {
    const done = await change("/api/memory/withdraw", { source });
    const sent =
      done.for_review.length > 0 ? `, and ${counted(done.for_review.length, "entry", "entries")} in Review` : "";
    toastWithUndo(`Withdrawn: ${counted(done.characters, "character")} hidden again${sent}`, done.change);
  };
  const about = "The labels return. Standing memory that was written under its cover goes to Review.";
  const body = [el("p", el("code", source)), el("p", about)];
  confirmation({ title: "Withdraw this vouch?", body, verb: "Withdraw", action });
}
