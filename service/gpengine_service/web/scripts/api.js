// Requests to the public API. Paths are relative, so a proxy may serve it all under a prefix.

import { askForKey, currentKey } from "./key.js";

const POLL_MS = 500;

export class Refusal extends Error {
  constructor(problem) {
    super(problem.detail);
    this.errors = problem.errors ?? [{ message: problem.detail }];
    this.total = problem.total ?? this.errors.length;
    this.code = problem.code;
  }
}

export const pause = () => new Promise((resolve) => setTimeout(resolve, POLL_MS));
export const modelPath = (ref, ...rest) =>
  ["models", ...[ref, ...rest].map(encodeURIComponent)].join("/");

/** `body` is a FormData, or an object to send as JSON. */
export async function send(path, { body, method = body ? "POST" : "GET", accept } = {}) {
  const key = currentKey();
  const isJson = body && !(body instanceof FormData);
  const headers = {
    ...(key && { "X-API-Key": key }),
    ...(accept && { Accept: accept }),
    ...(isJson && { "Content-Type": "application/json" }),
  };
  const reply = await fetch(path, {
    method,
    headers,
    body: isJson ? JSON.stringify(body) : body,
  }).catch(() => {
    throw new Refusal({ detail: "The service can't be reached. Check that it is running." });
  });
  if (reply.ok) return reply;
  const problem = await reply.json().catch(() => ({}));
  problem.detail ??= `The service answered ${reply.status} ${reply.statusText}.`;
  const hasNewKey = () => currentKey() !== key || askForKey(key && problem.detail);
  if (reply.status === 401 && (await hasNewKey())) return send(path, { body, method, accept });
  throw new Refusal(problem);
}

export const ask = async (path, options) => (await send(path, options)).json();

/** For routes that answer 202 until the diagnostics are done. */
export async function whenDone(path, options) {
  for (;;) {
    const reply = await send(path, options);
    if (reply.status !== 202) return reply;
    await pause();
  }
}

export async function diagnosticsOf(model) {
  return (await whenDone(`${modelPath(model.id, "diagnostics")}?wait=2`)).json();
}

/** A list becomes a repeated field, an object becomes JSON, and an empty value is left out. */
export function form(file, fields = {}) {
  const body = new FormData();
  for (const [name, values] of Object.entries(fields)) {
    for (const value of [values].flat().filter(Boolean)) {
      body.append(name, typeof value === "object" ? JSON.stringify(value) : value);
    }
  }
  body.append("file", file);
  return body;
}
