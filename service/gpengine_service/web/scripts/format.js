// Figures in words. Three digits, or as many more as it takes to tell an interval's ends apart.

/** Rounds as the report does: from the exact value, and a tie to the even digit. */
const rounded = (value, options) =>
  new Intl.NumberFormat("en", { roundingMode: "halfEven", useGrouping: false, ...options }).format(value.toPrecision(60));

export function figure(value, digits = 3) {
  if (typeof value !== "number") return value ?? ""; // a date, a label or a blank
  const size = Math.abs(value);
  if (size && (size < 1e-4 || size >= 1e9)) return value.toExponential(digits - 1).replace(/\.?0+e/, "e");
  const whole = Math.floor(Math.log10(size || 1)) + 1;
  return rounded(value, { maximumSignificantDigits: Math.max(digits, whole) });
}

function digitsFor({ lower, upper }) {
  const ratio = Math.max(Math.abs(lower), Math.abs(upper)) / (upper - lower);
  return Number.isFinite(ratio) && ratio > 0 ? Math.min(Math.max(3, Math.ceil(Math.log10(ratio)) + 2), 10) : 3;
}

export const within = (value, found) => figure(value, digitsFor(found));
export const interval = (found) => `${within(found.lower, found)} to ${within(found.upper, found)}`;
export const percent = (share) => `${rounded(100 * share, { maximumFractionDigits: 0 })}%`;
export const count = (number) => number.toLocaleString("en");
export const counted = (number, noun) => `${count(number)} ${noun}${number === 1 ? "" : "s"}`;
export const label = (model) => `${model.name}@${model.version}`;
export const when = (time) => new Date(time).toLocaleString(undefined, { dateStyle: "medium", timeStyle: "short" });

/** Such as "95%", for the request that gave an interval. */
export const coverageOf = ({ coverage = 0.95 }) => `${figure(100 * coverage, 5)}%`;

/** A forecast is never certain, so a chance isn't rounded to 0 or 100%. */
export function chance(share) {
  return share > 0.99 ? "over 99%" : share < 0.01 ? "under 1%" : percent(share);
}

export function targetName({ column, trials, kind }) {
  return trials ? `${column} / ${trials}` : kind === "binary" ? `chance of ${column}` : column;
}

export const conditionsText = (row) =>
  Object.entries(row).map(([column, value]) => `${column} ${figure(value, 6)}`).join(", ");

/** A cell as it was typed, but for the run of decimals that a formula leaves. */
export const cellText = (cell) =>
  String(cell ?? "").replace(/^-?\d+\.\d{7,}(?=%?$)/, (digits) => figure(Number(digits), 6));
