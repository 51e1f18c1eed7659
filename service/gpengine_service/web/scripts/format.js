// Figures in words. Three digits, or as many more as it takes to tell an interval's ends apart.

export function figure(value, digits = 3) {
  if (typeof value === "string") return value; // a date
  const size = Math.abs(value);
  if (size && (size < 1e-4 || size >= 1e9)) return value.toExponential(digits - 1);
  const whole = Math.floor(Math.log10(size || 1)) + 1;
  return String(Number(value.toPrecision(Math.max(digits, whole))));
}

function digitsFor({ lower, upper }) {
  const ratio = Math.max(Math.abs(lower), Math.abs(upper)) / (upper - lower);
  return Number.isFinite(ratio) ? Math.min(Math.max(3, Math.ceil(Math.log10(ratio)) + 2), 10) : 3;
}

export const within = (value, found) => figure(value, digitsFor(found));
export const interval = (found) => `${within(found.lower, found)} to ${within(found.upper, found)}`;
export const percent = (share) => `${Math.round(100 * share)}%`;
export const count = (number) => number.toLocaleString("en");
export const label = (model) => `${model.name}@${model.version}`;
export const when = (time) =>
  new Date(time).toLocaleString(undefined, { dateStyle: "medium", timeStyle: "short" });

/** A forecast is never certain, so a chance isn't rounded to 0 or 100%. */
export function chance(share) {
  return share > 0.99 ? "over 99%" : share < 0.01 ? "under 1%" : percent(share);
}

export function targetName({ column, trials, kind }) {
  return trials ? `${column} / ${trials}` : kind === "binary" ? `chance of ${column}` : column;
}
