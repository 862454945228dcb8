// Reports events through `bethink hook`, which keeps the deadline, starts the daemon and records taint without it.
import { execFile } from "node:child_process";

const TIMEOUT_MS = 14_000; // After 15 s, OpenClaw blocks the tool that a hook was asked about.

// OpenClaw's session key names a chat, and its session id the conversation there, which /new ends.
// bethink's sessions are the ids. It registers a plugin more than once, so these outlive a registration.
const sessionsByKey = new Map();
const parentIdsByKey = new Map();

export class Hook {
  constructor(command, logger) {
    this.command = command;
    this.logger = logger;
  }

  /** What is known of the conversation. Some events leave out its id or its folder. */
  sessionOf({ sessionId, sessionKey = sessionId, workspaceDir }) {
    let session = sessionsByKey.get(sessionKey);
    if (!session || (sessionId && sessionId !== session.id)) session = { id: sessionId };
    session.folder = workspaceDir ?? session.folder;
    if (sessionKey) sessionsByKey.set(sessionKey, session);
    return session;
  }

  adopt(childKey, parentKey) {
    parentIdsByKey.set(childKey, sessionsByKey.get(parentKey)?.id);
  }

  forget({ sessionId, sessionKey = sessionId }) {
    if (sessionsByKey.get(sessionKey)?.id !== sessionId) return;
    sessionsByKey.delete(sessionKey);
    parentIdsByKey.delete(sessionKey);
  }

  /** The reply. A failure is logged and gives an empty one, since the agent must be able to go on without memory. */
  async report(event, context, details = {}) {
    const { id, folder } = this.sessionOf(context);
    if (!id) return {};
    const parent = parentIdsByKey.get(context.sessionKey);
    const lineage = parent && { parentSessionKey: parent, subagent: true };
    try {
      return await this.#run({ event, harness: "openclaw", sessionKey: id, project: folder, ...lineage, ...details });
    } catch (error) {
      this.logger.warn(`bethink: the ${event} hook failed: ${error.message}`);
      return {};
    }
  }

  async #run(body) {
    const [program, ...options] = this.command;
    const output = await new Promise((resolve, reject) => {
      const how = { timeout: TIMEOUT_MS, windowsHide: true };
      const done = (error, stdout) => (error ? reject(error) : resolve(stdout));
      const child = execFile(program, [...options, "hook", "openclaw"], how, done);
      child.stdin.on("error", reject).end(JSON.stringify(body));
    });
    return JSON.parse(output.trim() || "{}");
  }
}
