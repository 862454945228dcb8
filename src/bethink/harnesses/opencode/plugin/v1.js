import { reported, textOfCall, tools } from "./bethink.js";
import { pathsIn, sessionsIn, SHELLS, WRITERS } from "./sessions.js";

export async function server({ client, directory }) {
  const tell = (message) => client.tui.showToast({ body: { message, variant: "info" } }).catch(() => {});
  const describe = async (id) => (await client.session.get({ path: { id } })).data;
  const isShared = process.argv.some((word) => ["serve", "web"].includes(word));
  const sessionOf = sessionsIn(directory, describe, { tell, isShared });

  return {
    tool: Object.fromEntries(tools.map((tool) => [tool.name, asDefinition(tool)])),

    /** Without this, OpenCode tells the model that every argument is required. */
    async "tool.definition"({ toolID }, definition) {
      const tool = tools.find(({ name }) => name === toolID);
      if (tool) definition.jsonSchema = tool.parameters;
    },

    /** A command's template becomes the prompt, with what the shell lines in it have printed. */
    async "command.execute.before"({ command, sessionID, arguments: given = "" }, { parts }) {
      const first = parts.find((part) => part.type === "text");
      if (first) first.metadata = { ...first.metadata, bethinkTyped: `/${command} ${given}`.trim() };
      const listed = await client.command.list().catch(() => ({}));
      const { template, source } = listed.data?.find?.(({ name }) => name === command) ?? {};
      const session = await sessionOf(sessionID);
      if (typeof template !== "string" || source === "mcp") return void (await session.beforeTool(`command.${command}`));
      const filled = `${template.replace(/\$(?:ARGUMENTS|\d+)/g, () => given)}\n${given}`;
      for (const [, line] of filled.matchAll(/!`([^`]+)`/g)) await session.beforeTool("bash", { command: line });
    },

    async "chat.message"({ sessionID }, { message, parts }) {
      const typed = parts.filter((part) => part.type === "text" && !part.synthetic && !part.ignored);
      const files = pathsIn(parts.map((part) => part.url));
      const words = typed.map((part) => part.metadata?.bethinkTyped ?? part.text).join("\n");
      const text = await (await sessionOf(sessionID)).prompted(words, { files });
      const id = `${parts.at(-1)?.id}m`; // Parts are kept in the order of their ids.
      if (text) parts.push({ id, sessionID, messageID: message.id, type: "text", synthetic: true, text });
    },

    async "experimental.chat.system.transform"({ sessionID }, { system }) {
      const standing = sessionID && (await (await sessionOf(sessionID)).standing());
      // Some models take only one system message.
      if (standing) system.push([system.pop(), standing].filter(Boolean).join("\n\n"));
    },

    async "tool.execute.before"({ tool, sessionID, callID }, { args }) {
      const denial = await (await sessionOf(sessionID)).beforeTool(tool, args, callID);
      if (denial) throw new Error(denial);
    },

    async "tool.execute.after"({ tool, sessionID, callID, args }, result) {
      if (!WRITERS.includes(tool) || !result) return;
      const ending = SHELLS.includes(tool) ? [result.output, result.metadata?.exit !== 0] : [];
      const line = await (await sessionOf(sessionID)).afterTool(tool, args, callID, ...ending);
      if (line) result.output += `\n${line}`;
    },

    /** 2.x sets this itself. */
    async "shell.env"({ sessionID }, { env }) {
      if (sessionID) env.OPENCODE_SESSION_ID = sessionID;
    },

    "experimental.session.compacting": async ({ sessionID }) => (await sessionOf(sessionID)).compacting(),

    async event({ event }) {
      if (event.type === "session.idle") await (await sessionOf(event.properties.sessionID)).stop();
    },

    dispose: reported, // Nothing else waits for an event's handler.
  };
}

function asDefinition({ mcpName, description, parameters }) {
  const execute = (given, { sessionID, abort }) => textOfCall(mcpName, given, sessionID, abort);
  return { description, args: parameters.properties, execute };
}
