// Stands in for OpenClaw: loads the installed plugin, and answers each line of JSON on stdin with one on stdout.
import { createInterface } from "node:readline";
import { pathToFileURL } from "node:url";

const hooks = {}, tools = {}, commands = {}, warnings = [];
const { default: plugin } = await import(pathToFileURL(process.argv[2]));
plugin.register({
  config: { commands: { ownerAllowFrom: ["telegram:1"] } },
  logger: { info() {}, warn: (message) => warnings.push(message) },
  on: (name, handler) => (hooks[name] = handler),
  registerTool: (factory, { name }) => (tools[name] = factory),
  registerCommand: (command) => (commands[command.name] = command),
});

const actions = {
  hook: (name, event, context) => hooks[name](event, context),
  tool: (name, parameters, context) => tools[name](context).execute("call", parameters),
  command: (name, context) => commands[name].handler(context),
  names: () => Object.keys(tools),
  warnings: () => warnings,
};
for await (const line of createInterface({ input: process.stdin })) {
  const [action, ...given] = JSON.parse(line);
  const result = await Promise.resolve(actions[action](...given)).catch((error) => ({ thrown: error.message }));
  console.log(JSON.stringify(result ?? null));
}
