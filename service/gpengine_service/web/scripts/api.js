// Requests to the public API. Paths are relative, so a proxy may serve it all under a prefix.

import { askForKey, currentKey, currentProject } from "./key.js";
import { recall, remember } from "./memory.js";

const POLL_MS = 500;

export class Refusal extends Error {
  constructor(problem) {
    super(problem.detail);
    this.errors = problem.errors ?? [{ message: problem.detail }];
    this.total = problem.total ?? this.errors.length;
    this.code = problem.code;
  }
}

export const pause = (ms = POLL_MS) => new Promise((resolve) => setTimeout(resolve, ms));
export const modelPath = (ref, ...rest) => ["models", ...[ref, ...rest].map(encodeURIComponent)].join("/");

const unreachable = () => {
  throw new Refusal({ detail: "The service can't be reached. Check that it is running." });
};

/** `body` is a FormData, or an object to send as JSON. A `signal` stops the service's work too. */
export async function send(path, options = {}) {
  const { body, method = body ? "POST" : "GET", signal } = options;
  const [key, isJson] = [currentKey(), body && !(body instanceof FormData)];
  const headers = {
    ...(key && { "X-API-Key": key }),
    ...(currentProject() && { "X-Project": currentProject() }),
    ...(isJson && { "Content-Type": "application/json" }),
    ...options.headers,
  };
  const reply = await fetch(path, { method, headers, signal, body: isJson ? JSON.stringify(body) : body }).catch(unreachable);
  if (reply.ok) return reply;
  const problem = await reply.json().catch(() => ({}));
  problem.detail ??= `The service answered ${reply.status} ${reply.statusText}.`;
  const hasNewKey = () => currentKey() !== key || askForKey(key && "The service doesn't accept that key.");
  if (reply.status === 401 && (await hasNewKey())) return send(path, options);
  throw new Refusal(problem);
}

export const ask = async (path, options) => (await send(path, options)).json().catch(unreachable);

/**
 * A request that makes a model. Its idempotency key is kept until a model comes back, so that
 * trying again after a lost reply finds the first model, and makes no second.
 */
export async function create(path, body) {
  const key = recall("unanswered", null) ?? remember("unanswered", crypto.getRandomValues(new Uint32Array(4)).join("-"));
  const model = await ask(path, { body, headers: { "Idempotency-Key": key } }).catch((error) => {
    if (error.code !== "idempotency_key_reused") throw error;
  });
  remember("unanswered", null);
  return model ?? create(path, body); // the key had gone with another request
}

/** For routes that answer 202 until the diagnostics are done. */
export async function whenDone(path, options) {
  for (;;) {
    const reply = await send(path, options);
    if (reply.status !== 202) return reply;
    await pause();
  }
}

export async function diagnosticsOf(model, query = {}) {
  return (await whenDone(`${modelPath(model.id, "diagnostics")}?${new URLSearchParams({ wait: 2, ...query })}`)).json();
}

export async function versionsOf(name) {
  const versions = [];
  for (let path = `models?limit=500&name=${encodeURIComponent(name)}`; path; ) {
    const page = await ask(path);
    versions.push(...page.items);
    path = page.next;
  }
  return versions;
}

/** A list becomes a repeated field, and an object becomes JSON. Numbers in a list go as one field. */
export function form(file, fields = {}) {
  const body = new FormData();
  for (const [name, given] of Object.entries(fields)) {
    const values = name.endsWith("_rows") || name.endsWith("_lines") ? [[given].flat().join()] : [given].flat();
    for (const value of values.filter((each) => each !== undefined)) {
      body.append(name, typeof value === "object" ? JSON.stringify(value) : value);
    }
  }
  body.append("file", file);
  return body;
}
