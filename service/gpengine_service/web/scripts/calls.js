// The curl and Python calls that repeat a question.

import { button, el, folded } from "./dom.js";
import { currentKey, currentProject } from "./key.js";

const ARGUMENTS = {
  predict: ["rows"],
  solve: ["column", "value"],
  compare: ["a", "b"],
  suggest: ["n"],
  explain: ["row"],
};
const METHODS = { designs: "design" };

const quoted = (text) => `'${text.replaceAll("'", "'\\''")}'`;
const address = (path) => new URL(path, location.href).href;

function curl(route, body) {
  const key = currentKey() ? ' -H "X-API-Key: $GPENGINE_API_KEY"' : "";
  const project = currentProject() && ` -H ${quoted(`X-Project: ${currentProject()}`)}`;
  const start = `curl ${quoted(address(route))}${key}${project} -H 'Content-Type: application/json'`;
  return `${start} \\\n  -d ${quoted(JSON.stringify(body))}`;
}

function literal(value) {
  if (value === null) return "None";
  if (typeof value === "boolean") return value ? "True" : "False";
  if (Array.isArray(value)) return `[${value.map(literal).join(", ")}]`;
  if (typeof value !== "object") return JSON.stringify(value);
  const pairs = Object.entries(value).map(([name, each]) => `${literal(name)}: ${literal(each)}`);
  return `{${pairs.join(", ")}}`;
}

function python(route, body) {
  const first = ["model", ...(ARGUMENTS[route] ?? [])].filter((name) => name in body);
  const named = Object.keys(body).filter((name) => !first.includes(name));
  const parts = [
    ...first.map((name) => literal(body[name])),
    ...named.map((name) => `${name}=${literal(body[name])}`),
  ];
  const key = currentKey() ? ', api_key=os.environ["GPENGINE_API_KEY"]' : "";
  const project = currentProject() && `, project=${literal(currentProject())}`;
  return [
    `${key && "import os\n\n"}from gpengine.client import Client\n`,
    `client = Client(${literal(address("."))}${key}${project})`,
    `print(client.${METHODS[route] ?? route}(${parts.join(", ")}))`,
  ].join("\n");
}

function copyable(name, code) {
  const shown = el("pre", { tabIndex: 0, ariaLabel: name }, code);
  const copy = button(`Copy ${name}`, async () => {
    getSelection().selectAllChildren(shown);
    // A page on plain HTTP has no clipboard unless it is on this machine.
    const copied = await navigator.clipboard?.writeText(code).then(() => true, () => false);
    copy.textContent = copied ? `Copied ${name}` : "Selected: now press Ctrl+C";
  });
  return [shown, el(".buttons", {}, copy)];
}

export function calls(route, body) {
  return folded(
    "Ask this from curl or Python",
    copyable("curl", curl(route, body)),
    copyable("Python", python(route, body)),
  );
}
