// Forgetting: asks first, and afterwards lists the copies that remain.

import { change } from "./api.js";
import { announce, el } from "./dom.js";
import { confirmation, information } from "./notices.js";
import { facts, prose, sentence } from "./parts.js";
import { counted, sessionName } from "./wording.js";

const FOR_GOOD = "It is purged from the catalog, the indexes, the files and the history. This cannot be undone.";

export function forgetPassage(id, text) {
  forget("Forget this for good?", el("blockquote", prose(text)), { id });
}

export function forgetSession(session, harness) {
  const what = el("p", "All that was said in ", el("b", sessionName(session, harness)), " goes, with its notes.");
  forget("Forget this session for good?", what, { session, harness });
}

function forget(title, what, target) {
  const action = async () => {
    const { forgotten, copies } = await change("/api/memory/forget", target);
    announce("forgotten", forgotten);
    information(
      "Forgotten",
      el("p", `Purged ${counted(forgotten.length, "passage")}. Copies may remain here:`),
      el("ul.copies", copies.map((copy) => el("li", sentence(copy.about), facts(copy.path)))),
    );
  };
  confirmation({ title, body: [what, el("p", FOR_GOOD)], verb: "Forget", action, destroys: true });
}
