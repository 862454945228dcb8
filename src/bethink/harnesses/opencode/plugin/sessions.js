// What both versions share.
import { readdirSync, statSync } from "node:fs";
import { homedir } from "node:os";
import { join, resolve } from "node:path";
import { fileURLToPath } from "node:url";

import { Session } from "./bethink.js";

export const SHELLS = ["bash", "shell"];
export const WRITERS = [...SHELLS, "write", "edit", "multiedit", "patch", "apply_patch"];

const NEW_FOR_MS = 60_000;

/** Gives a function from an id to its session. `describe` asks OpenCode about one. */
export function sessionsIn(folder, describe, options) {
  const known = new Map();
  async function open(id) {
    const info = (await describe(id).catch(() => {})) ?? {};
    const forked = info.fork?.sessionID;
    const fields = {
      sessionKey: id,
      project: info.location?.directory ?? info.directory ?? folder,
      transcriptPath: database(),
      parentSessionKey: info.parentID ?? forked,
      subagent: Boolean(info.parentID),
    };
    const isFork = forked || / \(fork #\d+\)$/.test(info.title); // In 1.x only its title says so.
    const isOld = Date.now() - info.time?.created > NEW_FOR_MS;
    return new Session(fields, { ...options, source: isFork ? "fork" : isOld ? "resume" : "startup" });
  }
  return (id) => known.get(id) ?? known.set(id, open(id)).get(id);
}

/** The paths of the files among some addresses. */
export function pathsIn(addresses) {
  return addresses.flatMap((address) => {
    try {
      return fileURLToPath(address);
    } catch {
      return [];
    }
  });
}

/** Each release channel has its own, and the running program's has just been written to. */
function database() {
  const folder = join(process.env.XDG_DATA_HOME || join(homedir(), ".local", "share"), "opencode");
  if (process.env.OPENCODE_DB) return resolve(folder, process.env.OPENCODE_DB);
  try {
    const written = (name) => statSync(join(folder, name)).mtimeMs;
    const names = readdirSync(folder).filter((name) => /^opencode.*\.db(-wal)?$/.test(name));
    return join(folder, names.sort((a, b) => written(b) - written(a))[0].replace(/-wal$/, ""));
  } catch {
    return undefined;
  }
}
