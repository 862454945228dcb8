// Calls tools on one `bethink mcp` process, which starts at the first call and ends with this one or when long idle.
import { spawn } from "node:child_process";
import { createInterface } from "node:readline";

const IDLE_MS = 10 * 60_000;

export class McpServer {
  #connection;

  constructor(command, harness, isCompact) {
    this.command = [...command, "mcp", ...(isCompact ? ["--compact"] : [])];
    this.harness = harness;
  }

  call(name, parameters, sessionId, signal) {
    if (!this.#connection?.isOpen) this.#connection = new Connection(this.command, this.harness);
    // In this revision of the protocol each request stands alone, with no handshake.
    const _meta = {
      "io.modelcontextprotocol/protocolVersion": "2026-07-28",
      "io.modelcontextprotocol/clientInfo": { name: this.harness, version: "1" },
      "io.modelcontextprotocol/clientCapabilities": {},
      threadId: sessionId,
    };
    return this.#connection.request("tools/call", { name, arguments: parameters, _meta }, signal);
  }
}

class Connection {
  isOpen = true;
  #child;
  #waiting = new Map();
  #lastId = 0;
  #idleTimer;

  constructor([program, ...options], harness) {
    this.harness = harness;
    // Its standard error would be drawn over the harness's screen. The workspace's logs have the same.
    this.#child = spawn(program, options, { stdio: ["pipe", "pipe", "ignore"], windowsHide: true });
    this.#child.on("error", (error) => this.#fail(error.message));
    this.#child.on("close", (status, signal) => this.#fail(`it ended with ${signal ?? `status ${status}`}`));
    this.#child.stdin.on("error", (error) => this.#fail(error.message));
    createInterface({ input: this.#child.stdout }).on("line", (line) => this.#receive(line));
  }

  request(method, params, signal) {
    const id = ++this.#lastId;
    return new Promise((resolve, reject) => {
      this.#waiting.set(id, { resolve, reject });
      this.#setBusy(true);
      signal?.addEventListener?.("abort", () => this.#settle({ id, error: { message: "stopped" } }), { once: true });
      this.#child.stdin.write(`${JSON.stringify({ jsonrpc: "2.0", id, method, params }, wellFormed)}\n`);
    });
  }

  #receive(line) {
    try {
      this.#settle(JSON.parse(line));
    } catch {} // Printed as Python started, before the server had the stream to itself.
  }

  #settle({ id, result, error }) {
    if (error) this.#waiting.get(id)?.reject(new Error(`bethink: ${error.message}`));
    else this.#waiting.get(id)?.resolve(result);
    this.#waiting.delete(id);
    this.#setBusy(this.#waiting.size > 0);
  }

  #fail(reason) {
    this.isOpen = false;
    const error = new Error(`bethink could not be run (${reason}): run \`bethink setup ${this.harness}\` again`);
    for (const { reject } of this.#waiting.values()) reject(error);
    this.#waiting.clear();
  }

  /** An idle server must not keep OpenClaw from exiting. */
  #setBusy(isBusy) {
    for (const handle of [this.#child, this.#child.stdin, this.#child.stdout]) handle[isBusy ? "ref" : "unref"]?.();
    clearTimeout(this.#idleTimer);
    if (!isBusy) this.#idleTimer = setTimeout(() => this.#close(), IDLE_MS).unref();
  }

  #close() {
    this.isOpen = false;
    this.#child.stdin.end();
  }
}

/** The server cannot parse half of a surrogate pair, and so could not say which request it refuses. */
const wellFormed = (key, value) => (typeof value === "string" ? value.toWellFormed() : value);
