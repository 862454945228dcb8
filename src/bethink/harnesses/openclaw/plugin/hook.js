// Reports an event under the conversation that it belongs to.
import { report } from "./bethink.js";

// OpenClaw's session key names a chat, and its session id the conversation there, which /new ends.
// bethink's sessions are the ids. It registers a plugin more than once, so these outlive a registration.
const sessionsByKey = new Map();
const parentIdsByKey = new Map();

export class Chats {
  constructor(logger) {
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

  async report(event, context, details = {}) {
    const { id, folder } = this.sessionOf(context);
    if (!id) return {};
    const parent = parentIdsByKey.get(context.sessionKey);
    const lineage = parent && { parentSessionKey: parent, subagent: true };
    return report(event, { sessionKey: id, project: folder, ...lineage, ...details }, (line) => this.logger.warn(line));
  }
}
