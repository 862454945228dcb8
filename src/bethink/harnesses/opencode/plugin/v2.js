import { textOfCall, tools } from "./bethink.js";
import { pathsIn, sessionsIn, SHELLS, WRITERS } from "./sessions.js";

export async function setup(host) {
  if (!host.session) return; // Late versions of 1.x call this too.
  const describe = async (sessionID) => host.session.get({ sessionID });
  const sessionOf = sessionsIn(host.location.directory, describe, { isShared: process.argv.includes("--service") });
  const memoriesByPrompt = new Map();

  await host.tool.transform((registry) => {
    for (const { name, mcpName, description, parameters } of tools) {
      const execute = async (given, { sessionID }) => ({ content: await textOfCall(mcpName, given, sessionID) });
      registry.add({ name, description, input: parameters, options: { codemode: false }, execute });
    }
  });

  await host.session.hook("prompt", async ({ sessionID, messageID, prompt }) => {
    const files = pathsIn((prompt.files ?? []).map((file) => file.uri));
    const memories = await (await sessionOf(sessionID)).prompted(prompt.text, { files });
    if (memories) memoriesByPrompt.set(messageID, memories);
  });

  // Each request is built anew from the stored messages, which the owner sees.
  await host.session.hook("context", async ({ sessionID, system, messages }) => {
    const standing = await (await sessionOf(sessionID)).standing();
    if (standing) system.push({ type: "text", text: standing });
    for (const { id, content } of messages) {
      if (memoriesByPrompt.has(id)) content.push({ type: "text", text: memoriesByPrompt.get(id) });
    }
  });

  await host.tool.hook("execute.before", async ({ tool, sessionID, id, input }) => {
    const denial = await (await sessionOf(sessionID)).beforeTool(tool, input, id);
    if (denial) throw new Error(denial);
  });

  await host.tool.hook("execute.after", async (call) => {
    if (!WRITERS.includes(call.tool)) return;
    const { output, content } = call.result ?? {};
    const ending = SHELLS.includes(call.tool) && output?.status === "completed" ? [output.output, output.exit !== 0] : [];
    const text = await (await sessionOf(call.sessionID)).afterTool(call.tool, call.input, call.id, ...ending);
    if (text && Array.isArray(content)) call.result = { ...call.result, content: [...content, { type: "text", text }] };
  });

  await host.session.hook("compaction", async ({ sessionID }) => (await sessionOf(sessionID)).compacting());
  await host.session.hook("experimental.idle", async ({ sessionID }) => (await sessionOf(sessionID)).stop());
}
