// bethink's extension for pi.
import { Session, textOfCall, tools } from "./bethink.js";

const SHELLS = ["bash", "powershell"];
const WRITERS = [...SHELLS, "write", "edit"];

export default function (pi) {
  let session, speaker;

  function sessionOf(context) {
    const log = context.sessionManager;
    if (session?.fields.sessionKey !== log.getSessionId()) {
      const fields = { sessionKey: log.getSessionId(), project: context.cwd, transcriptPath: log.getSessionFile() };
      const hasHistory = log.getEntries().some((entry) => entry.message?.role === "assistant");
      const source = log.getHeader()?.parentSession ? "fork" : hasHistory ? "resume" : "startup";
      session = new Session(fields, { source, tell: (line) => context.ui.notify(line, "info") });
    }
    return session;
  }

  for (const { mcpName, ...tool } of tools) {
    pi.registerTool({
      ...tool,
      async execute(callId, parameters, signal, onUpdate, context) {
        const text = await textOfCall(mcpName, parameters, sessionOf(context).fields.sessionKey, signal);
        return { content: [{ type: "text", text }], details: {} };
      },
    });
  }

  pi.on("input", ({ source }) => void (speaker = source === "extension" ? "harness" : "owner"));

  pi.on("before_agent_start", async (event, context) => {
    const memories = event.prompt && (await sessionOf(context).prompted(event.prompt, { speaker }));
    const standing = await sessionOf(context).standing();
    const added = memories ? { message: { customType: "bethink", content: memories, display: false } } : {};
    if (!standing) return added;
    // A section leaves the others free to change during the run. Older versions have none.
    if (!event.systemPromptOptions?.sections) return { ...added, systemPrompt: `${event.systemPrompt}\n\n${standing}` };
    event.systemPromptOptions.sections.memory = standing;
    return added;
  });

  pi.on("user_bash", async ({ command, excludeFromContext }, context) => {
    if (!excludeFromContext) await sessionOf(context).prompted(`<bash-input>${command}</bash-input>`);
  });

  pi.on("tool_call", async ({ toolName, input, toolCallId }, context) => {
    const denial = await sessionOf(context).beforeTool(toolName, input, toolCallId);
    return denial ? { block: true, reason: denial } : undefined;
  });

  pi.on("tool_result", async ({ toolName, input, toolCallId, content, isError }, context) => {
    if (!WRITERS.includes(toolName)) return;
    const output = SHELLS.includes(toolName) ? content.map((block) => block.text ?? "").join("\n") : undefined;
    const text = await sessionOf(context).afterTool(toolName, input, toolCallId, output, isError);
    return text ? { content: [...content, { type: "text", text }] } : undefined;
  });

  pi.on("session_compact", (event, context) => sessionOf(context).compacting());
  pi.on("agent_end", (event, context) => sessionOf(context).stop());
}
