// The service's messages, with the page's controls in place of the API's fields and routes.

import { FIELDS, KINDS, ROLES } from "./controls/fields.js";

const quoted = (words) => `“${words}”`;
const known = (name) => Object.hasOwn(FIELDS, name) && FIELDS[name];
const role = (name) => quoted(new Map(ROLES).get(name));
const kind = (name) => quoted(new Map(KINDS).get(name));
const A_KIND = `(?:${KINDS.map(([name]) => name).join("|")})`;
const A_ROLE = "`(numeric|categorical|groups|ignore|trials)`";

const ROUTES = { potency: "Potency", solve: "Find a dose", suggest: "What next", predict: "Forecast" };
const FIGURES = { ic: "the IC", ec: "the EC", emax: "Emax", baseline: "the baseline" };

/** In order. Each is a pattern, and what stands for it. */
const PHRASES = [
  [/ ?(GET|PUT) \/models.*?\.(?= |$)/g, ""],
  [/ ?`gpengine keys[^`]*` on the server makes one\./g, " Whoever runs the service can make one."],
  [/ Name (one in `sheet`|the columns of one in `sheet_columns`)\./g, ""],
  [/give `sums` as an empty list/g, `tick ${quoted(FIELDS.no_sums.title)}`],
  [/Leave out `relative` to ask for the response itself/g, `Choose ${quoted("The response itself")}`],
  [/`bounds`(,| or) `fixed`|`fixed` and `bounds`/g, "`bounds`"],
  [new RegExp(`of kind (${A_KIND}(?: or ${A_KIND})*), not (${A_KIND})`, "g"), (_, any, own) => `that holds ${any.split(" or ").map(kind).join(" or ")}, not ${kind(own)}`],
  [/\bas auto\b/g, `at ${quoted("Work it out")}`],
  [/giving its line in/g, "giving its number in"],
  [/name it in `numeric`, `categorical` or `groups`/g, "choose its role above the preview"],
  [/name it in `categorical` or `groups`/g, `give it the role ${role("categorical")} or ${role("groups")}`],
  [new RegExp(`([Nn])ame (it|the column) in ${A_ROLE}`, "g"), (_, n, it, name) => `${n === "N" ? "G" : "g"}ive ${it} the role ${role(name)}`],
  [/\b([Pp])ass(?= \w+=| another `)/g, (_, p) => (p === "P" ? "Choose" : "choose")],
  [/\b(\w+)=(\w+)/g, setting],
  [/\b(no) `(ic|ec)`/g, (_, no, name) => `${no} ${name.toUpperCase()}`],
  [/`(\w+)`/g, (_, name) => (known(name) ? quoted(known(name).title) : (FIGURES[name] ?? name.replaceAll("_", " ")))],
  [/^([a-z]+(?:_[a-z]+)*)(?:\.\S+)?(?=:| must )|\b([a-z]+(?:_[a-z]+)+)\b/g, (whole, first, other) => (known(first ?? other) ? quoted(known(first ?? other).title) : whole)],
  [/(?<= )\/(potency|solve|suggest|predict)\b/g, (_, route) => `the tab ${quoted(ROUTES[route])}`],
  [/\b([Ll])ine(?=s? \d|s: \d)/g, (_, l) => (l === "L" ? "Row" : "row")],
  [/(^|\. )the (?=IC|EC|baseline|tab)/g, "$1The "],
];

function setting(whole, name, value) {
  if (!known(name)) return whole;
  const { title, widget } = known(name);
  const words = widget?.choices?.find(([each]) => String(each) === value)?.[1];
  return words ? `${quoted(words)} under ${quoted(title)}` : quoted(title);
}

/** What is in quotes is the user's own text, and is set aside while the rest is reworded. */
export function inPageWords(message) {
  const own = [];
  const rest = message.replace(/(?<![\w'])(?:'.*?'|".*?")(?!\w)|\0/g, (text) => `\0${own.push(text) - 1}\0`);
  const reworded = PHRASES.reduce((text, [pattern, words]) => text.replace(pattern, words), rest);
  return reworded.replace(/\0(\d+)\0/g, (_, k) => own[k]);
}
