// Calls the daemon.

import { announce } from "./dom.js";

const STORED_KEY = "bethink-key";
const GONE = "The daemon is not answering. Run `bethink ui` in your terminal to open the page again.";
const LOCKED = "This browser has not been let in, or the daemon has restarted. Run `bethink ui` in your terminal.";

// What is wrong with the daemon as a whole, by a response's status.
const OUTAGES = { 401: LOCKED, 503: GONE };

/** A failure that the owner can act on, in a sentence. */
export class Problem extends Error {}

/** One of the daemon as a whole. */
export class Outage extends Problem {}

let key = null;

/** Trades the address's one-time code, if it has one, for the key that later visits use as well. */
export async function enter(code) {
  key = remembering(() => localStorage.getItem(STORED_KEY));
  if (!code) return;
  try {
    ({ key } = await call("/page/enter", { code }));
    remembering(() => localStorage.setItem(STORED_KEY, key));
  } catch (error) {
    if (!key) throw error;
  }
}

/** A browser that allows no storage still works, until the page is loaded again. */
function remembering(step) {
  try {
    return step();
  } catch {
    return null;
  }
}

export async function call(path, body = {}, signal = undefined) {
  const response = await send(path, body, signal);
  return connected(() => response.json(), signal);
}

export async function* stream(path, body, signal = undefined) {
  const response = await send(`${path}/stream`, body, signal);
  const reader = response.body.pipeThrough(new TextDecoderStream()).getReader();
  let pending = "";
  for (;;) {
    const { value, done } = await connected(() => reader.read(), signal);
    if (done) return;
    const lines = (pending + value).split("\n");
    pending = lines.pop();
    for (const event of lines.map((line) => JSON.parse(line))) {
      if (event.event === "failed") throw new Problem(event.error);
      yield event;
    }
  }
}

/** A call that writes, after which whatever is on show is fetched again. A refusal may mean that it was stale. */
export async function change(path, body) {
  try {
    return await call(path, body);
  } finally {
    announce("changed");
  }
}

/** Gives a signal for each new request, and aborts the one before, so that an old reply never replaces a newer. */
export function latestOnly() {
  let controller = null;
  return () => {
    controller?.abort();
    controller = new AbortController();
    return controller.signal;
  };
}

/** What to show for an error, or null if its request was only overtaken. Anything else is a bug, and is thrown on. */
export function complaint(error) {
  if (error.name === "AbortError") return null;
  if (error instanceof Problem) return error.message;
  throw error;
}

async function send(path, body, signal) {
  if (!key && path.startsWith("/api")) throw outage(LOCKED);
  const headers = { "Content-Type": "application/json", ...(key && { Authorization: `Bearer ${key}` }) };
  const request = { method: "POST", headers, body: JSON.stringify(body), signal };
  const response = await connected(() => fetch(path, request), signal);
  if (response.status in OUTAGES) throw outage(OUTAGES[response.status]);
  announce("connection", null);
  if (response.ok) return response;
  throw new Problem((await connected(() => response.json(), signal)).error);
}

async function connected(step, signal) {
  let result;
  try {
    result = await step();
  } catch {
    signal?.throwIfAborted();
    throw outage(GONE);
  }
  signal?.throwIfAborted();
  return result;
}

function outage(message) {
  announce("connection", message);
  return new Outage(message);
}
