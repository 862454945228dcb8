// What is said before and after the owner saves words.

import { toastWithUndo } from "../lib/notices.js";
import { caution } from "../lib/parts.js";
import { counted } from "../lib/wording.js";

export function toastSaved(message, { redacted, similar = [], change }) {
  const altered = redacted > 0 && `It was altered: ${counted(redacted, "credential")} became [redacted]`;
  const alike = similar.length > 0 && `It may repeat or contradict ${counted(similar.length, "other note")}`;
  toastWithUndo([message, altered, alike].filter(Boolean).join(". "), change);
}

/** For words that are copied from a labelled text, and will be saved as the owner's own. */
export function warningBeforeTrusting(labelled) {
  return [
    labelled.untrusted && caution("These words may be an outsider's. Once you save them, agents trust them as yours."),
    labelled.class === "secret" && caution("These words are secret. Once you save them, agents can read them."),
  ];
}
