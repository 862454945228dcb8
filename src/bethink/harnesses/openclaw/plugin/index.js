// bethink's plugin for OpenClaw.
import { call, tools } from "./bethink.js";
import { Chats } from "./hook.js";

export default {
  id: "bethink",
  name: "bethink",
  register(api) {
    const chats = new Chats(api.logger);
    registerTools(api);
    registerRecall(api);
    reportPrompts(api, chats);
    reportTools(api, chats);
    reportLives(api, chats);
  },
};

function registerTools(api) {
  for (const { mcpName, ...tool } of tools) {
    const forSession = (context) => ({
      ...tool,
      catalogMode: "direct-only", // The model sees it without searching for tools first.
      async execute(callId, parameters) {
        const result = await call(mcpName, parameters, context.sessionId);
        if (result.isError) throw new Error(result.text);
        return { content: result.content, details: result.structuredContent };
      },
    });
    api.registerTool(forSession, { name: tool.name });
  }
}

function registerRecall(api) {
  api.registerCommand({
    name: "recall",
    description: "Search bethink's memory, without the model.",
    acceptsArgs: true,
    requireAuth: true,
    async handler({ args, sessionId }) {
      if (!args?.trim()) return { text: "Say what to look for: /recall why did we leave Kafka?" };
      const result = await call("memory_search", { query: args.trim() }, sessionId);
      return { text: result.text };
    },
  });
}

function reportPrompts(api, chats) {
  api.on("before_prompt_build", async (event, context) => {
    const session = chats.sessionOf(context);
    const speaker = isFromOutside(event, context) ? "other" : speakerOf(context, api.config);
    // Not every run fires session_start, and the system prompt is built anew for each turn.
    if (session.identity === undefined) {
      const source = event.messages?.length ? "resume" : "startup";
      const started = await chats.report("session-start", context, { source, speaker });
      session.identity = started.inject;
      if (started.notice) api.logger.info(started.notice);
    }
    const prompt = { userMessage: event.currentUserMessage ?? event.prompt, speaker };
    const { inject, identity, notice } = await chats.report("user-prompt-submit", context, prompt);
    if (notice) api.logger.info(notice);
    session.identity = identity || session.identity;
    return { appendSystemContext: session.identity || undefined, prependContext: inject || undefined };
  });
}

/** E-mail and webhooks run as scheduled turns. The gateway marks their text, unless it is told not to. */
function isFromOutside({ prompt }, { sessionKey }) {
  return /(^|:)hook:/i.test(sessionKey ?? "") || (prompt ?? "").includes("<<<EXTERNAL_UNTRUSTED_CONTENT");
}

/** Anyone who can reach one of the gateway's channels sends prompts, and so does the gateway itself. */
function speakerOf({ inputProvenance, trigger = "user", senderId, channel }, config) {
  if (inputProvenance?.kind === "inter_session") return "other";
  if (inputProvenance?.kind === "internal_system" || trigger !== "user") return "harness";
  if (!senderId || channel === "webchat") return "owner"; // the terminal, or the gateway's own page
  const owners = (config?.commands?.ownerAllowFrom ?? []).map(String);
  return owners.includes(senderId) || owners.includes(`${channel}:${senderId}`) ? "owner" : "other";
}

function reportTools(api, chats) {
  const callOf = (event) => ({ toolName: event.toolName, toolInput: event.params, toolUseId: event.toolCallId });
  api.on("before_tool_call", async (event, context) => {
    const { deny } = await chats.report("pre-tool", context, callOf(event));
    return deny ? { block: true, blockReason: deny } : undefined;
  });
  api.on("after_tool_call", (event, context) => chats.report("post-tool", context, callOf(event)), {
    matcher: ["write", "edit", "apply_patch", "exec"],
  });
}

function reportLives(api, chats) {
  api.on("subagent_spawned", (event, context) => chats.adopt(event.childSessionKey, context.requesterSessionKey));
  api.on("before_compaction", (event, context) => chats.report("compaction", context, { stage: "before" }));
  api.on("after_compaction", ({ previousSessionId }, context) =>
    // A compaction may go on under a new id, with a summary of all that the old one read.
    chats.report("compaction", context, { stage: "after", parentSessionKey: previousSessionId }),
  );
  api.on("agent_end", (event, context) => chats.report("stop", context));
  api.on("session_end", (event) => chats.forget(event));
}
