// Stands in for OpenCode, pi or Cline: takes an installed plugin through one session, with the arguments that the
// program gives it, and prints what the model would have been shown.
import { pathToFileURL } from "node:url";

const [host, entry, cwd, prompt, calls] = process.argv.slice(2);
const { default: plugin } = await import(pathToFileURL(entry));
const sessionID = host, id = "call_1", hooks = {}, tools = {};
const on = (name, handler) => (hooks[name] = handler);

const hosts = {
  async "opencode-1"() {
    const client = { session: { get: async () => ({ data: { directory: cwd } }) }, tui: { showToast: async () => {} } };
    const its = await plugin.server({ client, directory: cwd });
    const parts = [{ type: "text", text: `"${prompt}"`, id: "prt_1" }], system = ["You are opencode."];
    await its["chat.message"]({ sessionID }, { message: { id: "msg_1" }, parts });
    await its["experimental.chat.system.transform"]({ sessionID }, { system });
    const before = (tool, args) => its["tool.execute.before"]({ tool, sessionID, callID: id }, { args });
    return {
      shown: [system, parts],
      shell: (command) => before("bash", { command }),
      tool: (name, args) => before(name, args).then(() => its.tool[name].execute(args, { sessionID })),
    };
  },

  async "opencode-2"() {
    const location = { directory: cwd }, transform = (edit) => edit({ add: (tool) => (tools[tool.name] = tool) });
    await plugin.setup({ location, session: { hook: on, get: () => ({ location }) }, tool: { hook: on, transform } });
    await hooks.prompt({ sessionID, messageID: "msg_1", prompt: { text: `"${prompt}"`, files: [] } });
    const request = { sessionID, system: [], messages: [{ id: "msg_1", role: "user", content: [] }] };
    await hooks.context(request);
    const before = (tool, input) => hooks["execute.before"]({ tool, sessionID, id, input });
    return {
      shown: request,
      shell: (command) => before("shell", { command }),
      tool: (name, input) => before(name, input).then(() => tools[name].execute(input, { sessionID })),
    };
  },

  async pi() {
    plugin({ on, registerTool: (tool) => (tools[tool.name] = tool) });
    const sessionManager = { getSessionId: () => sessionID, getSessionFile() {}, getEntries: () => [], getHeader() {} };
    const context = { cwd, sessionManager, ui: { notify() {} } };
    const event = { prompt, systemPromptOptions: { sections: {} } };
    const before = (toolName, input) => hooks.tool_call({ toolName, input, toolCallId: id }, context);
    return {
      shown: [await hooks.before_agent_start(event, context), event],
      shell: (command) => before("bash", { command }),
      tool: (name, input) => before(name, input).then(() => tools[name].execute(id, input, undefined, null, context)),
    };
  },

  async cline() {
    let rule;
    const api = { registerTool: (tool) => (tools[tool.name] = tool), registerRule: (given) => (rule = given) };
    plugin.setup(api, { session: { sessionId: sessionID }, cwd });
    const content = [{ type: "text", text: `<user_input mode="act">${prompt}</user_input>` }];
    const snapshot = { agentId: "agent_1", messages: [{ role: "user", content }] };
    const before = (toolName, input) => plugin.hooks.beforeTool({ snapshot, toolCall: { toolName, toolCallId: id }, input });
    globalThis.setTimeout = () => ({ unref() {} }); // Its deadline is not the point, and a busy machine would miss it.
    return {
      shown: [await rule.content(), await plugin.hooks.beforeRun({ snapshot })],
      shell: (command) => before("run_commands", { commands: [command] }),
      tool: (name, input) => before(name, input).then(() => tools[name].execute(input, { snapshot })),
    };
  },
};

const session = await hosts[host]();
const results = [session.shown];
for (const [kind, ...given] of JSON.parse(calls)) results.push(await session[kind](...given).catch(String));
console.log(JSON.stringify(results.map((result) => JSON.stringify(result ?? null))));
