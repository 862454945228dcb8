// What every plugin needs of bethink. A plugin passes on what happens and shows what comes back: bethink ranks,
// labels and renders. Only a call of one of its tools can fail, so the agent can always go on without memory.
import { execFile } from "node:child_process";
import { readFileSync } from "node:fs";

import { McpServer } from "./mcp.js";

const LONGEST_HOOK_MS = 14_000; // The hook keeps its own, shorter deadline. After 15 s OpenClaw would block the tool.

/** Written by `bethink setup`. */
function readInstallation() {
  try {
    return JSON.parse(readFileSync(new URL("./installation.json", import.meta.url), "utf8"));
  } catch {
    return {};
  }
}

const { harness, command = [], compact, tools = [] } = readInstallation() ?? {};
const server = new McpServer(command, harness, compact);
const running = new Set();

export { tools };

/** Reports an event through `bethink hook`, which starts the daemon and records taint without it. Gives the reply. */
export function report(event, body, warn = () => {}) {
  const reply = runHook({ event, harness, ...body })
    .catch((error) => (warn(`bethink: the ${event} hook failed: ${error.message}`), {}))
    .catch(() => ({}))
    .finally(() => running.delete(reply));
  running.add(reply);
  return reply;
}

/** Waits for the reports that the harness did not wait for. */
export const reported = () => Promise.all(running);

/** Calls a tool as a session, whose label must first have taken in all that was reported. */
export async function call(mcpName, parameters, sessionId, signal) {
  await reported();
  const result = await server.call(mcpName, parameters, sessionId, signal);
  return { ...result, text: result.content.map((block) => block.text).join("\n") };
}

/** As `call`, but gives the text alone, and throws a refusal. */
export async function textOfCall(...given) {
  const { isError, text } = await call(...given);
  if (isError) throw new Error(text);
  return text;
}

async function runHook(body) {
  const [program, ...options] = command;
  const output = await new Promise((resolve, reject) => {
    const how = { timeout: LONGEST_HOOK_MS, killSignal: "SIGKILL", windowsHide: true };
    const done = (error, stdout) => (error ? reject(error) : resolve(stdout));
    const child = execFile(program, [...options, "hook", harness], how, done);
    child.stdin.on("error", reject).end(JSON.stringify(body));
  });
  return Object(JSON.parse(output.trim().split("\n").at(-1) || "{}")); // Python may print something as it starts.
}

/** One conversation. `fields` go with each of its events: `sessionKey`, `project`, `transcriptPath` and its parent. */
export class Session {
  #source;
  #standing;

  /** `tell` shows the owner a line. `isShared` is for a process that outlives the shell which started it. */
  constructor(fields, { source = "startup", tell = () => {}, isShared = false } = {}) {
    Object.assign(this, { fields, tell, isShared });
    this.#source = source;
  }

  /** Identity and the briefing, for the system prompt. The first use starts the session. */
  standing() {
    const start = { source: this.#source, ownProcess: !this.isShared };
    return (this.#standing ??= this.#report("session-start", start).then(({ inject }) => inject ?? ""));
  }

  /** The memories for a prompt. `files` are the paths of those that came with it. */
  async prompted(text, { speaker = "owner", files = [] } = {}) {
    await this.standing();
    const userMessage = [text, ...files.map((path) => `<file name="${path}"></file>`)].join("\n");
    const { inject, identity } = await this.#report("user-prompt-submit", { userMessage, speaker });
    if (identity) this.#standing = Promise.resolve(identity);
    return inject ?? "";
  }

  /** Why the call is denied, if it is. */
  async beforeTool(toolName, toolInput, toolUseId) {
    return (await this.#report("pre-tool", { toolName, toolInput, toolUseId })).deny;
  }

  /** A line to add to the result, if there is one. */
  async afterTool(toolName, toolInput, toolUseId, toolOutput, toolFailed) {
    return (await this.#report("post-tool", { toolName, toolInput, toolUseId, toolOutput, toolFailed })).inject;
  }

  async compacting() {
    await this.#report("compaction", { stage: "before" });
    [this.#source, this.#standing] = ["compact", undefined];
  }

  async stop() {
    await this.#report("stop");
  }

  async #report(event, details) {
    const reply = await report(event, { ...this.fields, ...details }, this.tell);
    try {
      if (reply.notice) this.tell(reply.notice);
    } catch {} // The screen that it was for may be gone.
    return reply;
  }
}
