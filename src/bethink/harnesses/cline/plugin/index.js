// bethink's plugin for Cline, which loads it anew for each session.
import { existsSync } from "node:fs";
import { homedir } from "node:os";
import { join } from "node:path";

import { reported, Session, textOfCall, tools } from "./bethink.js";

// Cline gives a hook 3 s, and turns a plugin off after five that took longer.
const PATIENCE_MS = 2_800;
const WRITERS = ["run_commands", "editor", "apply_patch"];

let lead, leadAgentId;
const subagents = new Map();

/** A teammate names no parent. It can only start after the lead. */
function sessionOf({ agentId, parentAgentId } = {}) {
  leadAgentId ??= parentAgentId ?? agentId;
  if (!agentId || agentId === leadAgentId) return lead;
  if (!subagents.has(agentId)) {
    const { sessionKey: parentSessionKey, project } = lead.fields;
    const fields = { sessionKey: `${parentSessionKey}__${agentId}`, project, parentSessionKey, subagent: true };
    subagents.set(agentId, new Session(fields, { isShared: true }));
  }
  return subagents.get(agentId);
}

/** The report goes on after that, and bethink's own tools wait for it. */
function inTime(hook) {
  return (context) => {
    if (!lead) return undefined;
    let timer;
    const late = new Promise((resolve) => (timer = setTimeout(resolve, PATIENCE_MS)));
    const done = hook(sessionOf(context.snapshot), context).catch(() => {}); // An error would end the run.
    return Promise.race([done, late]).finally(() => clearTimeout(timer));
  };
}

function logOf(id) {
  const { CLINE_SESSION_DATA_DIR, CLINE_DATA_DIR, CLINE_DIR } = process.env;
  const data = CLINE_DATA_DIR || join(CLINE_DIR || join(homedir(), ".cline"), "data");
  return join(CLINE_SESSION_DATA_DIR || join(data, "sessions"), id, `${id}.messages.json`);
}

export default {
  name: "bethink",
  manifest: { capabilities: ["hooks", "tools", "rules"] },

  setup(api, { session, cwd, workspaceInfo, logger, onDispose }) {
    for (const { name, mcpName, description, parameters } of tools) {
      const execute = (given, { snapshot, signal }) =>
        textOfCall(mcpName, given, sessionOf(snapshot).fields.sessionKey, signal);
      api.registerTool({ name, description, inputSchema: parameters, execute });
    }
    if (!session?.sessionId) return; // It only lists the tools.
    const transcriptPath = logOf(session.sessionId);
    const fields = { sessionKey: session.sessionId, project: cwd ?? workspaceInfo?.rootPath, transcriptPath };
    // Only its log says whether it is a fork.
    const source = existsSync(transcriptPath) ? "fork" : "startup";
    const isShared = Boolean(process.env.CLINE_RUN_AS_HUB_DAEMON);
    lead = new Session(fields, { source, isShared, tell: (line) => logger?.log?.(line) });
    api.registerRule({ id: "bethink", content: () => lead.standing() });
    onDispose?.(reported);
  },

  hooks: {
    beforeRun: inTime(async (session, { snapshot }) => {
      const { role, content = [] } = snapshot.messages.at(-1) ?? {};
      if (role !== "user") return undefined;
      const text = content.flatMap((part) => (part.type === "text" ? part.text : [])).join("\n");
      const files = content.flatMap((part) => (part.type === "file" ? part.path : []));
      const appendContext = await session.prompted(text, { files });
      return appendContext ? { appendContext } : undefined;
    }),

    beforeTool: inTime(async (session, { toolCall: { toolName, toolCallId }, input }) => {
      const reason = await session.beforeTool(toolName, input, toolCallId);
      return reason ? { skip: true, reason } : undefined;
    }),

    afterTool: inTime(async (session, { toolCall: { toolName, toolCallId }, input, result }) => {
      if (!WRITERS.includes(toolName)) return undefined;
      const ran = toolName === "run_commands" && Array.isArray(result.output) ? result.output : [];
      const ending = [ran.map((each) => each.result).join("\n"), ran.some((each) => !each.success)];
      const appendContext = await session.afterTool(toolName, input, toolCallId, ...ending);
      return appendContext ? { appendContext } : undefined;
    }),

    afterRun: inTime((session) => session.stop()),
  },
};
