// A passage that a session was given, as one line that opens it.

import { change } from "../lib/api.js";
import { button, el } from "../lib/dom.js";
import { reporting, toast } from "../lib/notices.js";
import { chip, flags } from "../lib/parts.js";
import { KINDS } from "../lib/wording.js";
import { openReader } from "./reader.js";

export function givenName({ kind, path }) {
  return el(`bdi.kind.${kind}`, kind === "document" ? path.split(/[\\/]/).slice(-2).join("/") : KINDS[kind]);
}

export function openGiven({ id }) {
  return openReader(id, [], { takesFocus: true });
}

export function givenLine(given, ...more) {
  const content = [givenName(given), el("bdi.opening", given.opening), flags(given)];
  return el(
    "div.given",
    button(content, () => openGiven(given)),
    more,
  );
}

export function handleChip() {
  return chip("id only", "plain", "It was untrusted, so the session got its id and not its words");
}

/** It asks nothing first, since it loses nothing and is as quickly undone. */
export function muteButton({ id, kind }, isMuted) {
  const unmute = reporting(async () => toast((await change("/api/unmute", { id })).text));
  const mute = reporting(async () =>
    toast((await change("/api/mute", { id })).text, { action: button("Undo", unmute) }),
  );
  if (kind === "identity") return null;
  return isMuted ? button("Give again", unmute, { look: "quiet" }) : button("Stop giving", mute, { look: "quiet" });
}
