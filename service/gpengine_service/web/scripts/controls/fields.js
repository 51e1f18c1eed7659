// Each field of the API as a control: its title, its widget, any help, and how it is sent if not
// as it is read. A field with only a title has a control that its own form builds.

import { choice, choiceOrNumber, ends, flag, lines, many, mapping, number, one, pasted, pastedRows, record, result, some, words } from "./widgets.js";

const names = (keep) => ({ features }) => features.filter(keep).map(({ column }) => column);
const columns = (context) => context.columns;
const inputs = names(() => true);
const numeric = names(({ role }) => role === "numeric");
const labelled = names(({ role }) => role !== "numeric");
const factors = names(({ role }) => role === "categorical");
const groups = names(({ role }) => role === "group");
const featureOf = ({ features }, name) => features.find(({ column }) => column === name);
const levelsOf = (context, name) => () => featureOf(context, name)?.levels ?? [];

const perColumn = (list, widget) => mapping(one(list, "Choose a column"), () => widget);
const aLevel = (list) => mapping(one(list, "Choose a column"), (context, name) => one(levelsOf(context, name), "Choose a level"));
const mark = choice([["", "Choose a mark"], [".", "A point"], [",", "A comma"]]);
const mapValues = (object, change) => Object.fromEntries(Object.entries(object).map(([key, value]) => [key, change(value)]));
const AUTO = ["auto", "Work it out"];

/** Each is the field of /models that gives a column that role. */
export const ROLES = [
  ["numeric", "Number"],
  ["groups", "Group"],
  ["categorical", "Factor"],
  ["ignore", "Not used"],
  ["targets", "Also forecast"],
  ["replicate_columns", "Replicate"],
  ["trials", "Total"],
  ["standard_error", "Error (SD)"],
  ["id_column", "Id"],
  ["time", "Date measured"],
];

export const KINDS = [
  AUTO,
  ["fraction", "A fraction, 0 to 1"],
  ["percent", "A percentage, 0 to 100"],
  ["amount", "An amount, 0 or more"],
  ["real", "Any number"],
  ["count", "A count"],
  ["binary", "Yes or no"],
  ["successes", "A count out of a total"],
];

const CODE_PAGES = [
  ["", "Unicode or Western European"],
  ...[["cp1250", "Central European"], ["cp1251", "Cyrillic"], ["cp1253", "Greek"], ["cp1254", "Turkish"], ["cp1255", "Hebrew"]],
  ...[["cp1256", "Arabic"], ["cp932", "Japanese"], ["gbk", "Chinese, simplified"], ["cp950", "Chinese, traditional"]],
  ...[["cp949", "Korean"], ["mac_roman", "Old Mac"]],
];

const READING = {
  sheet: ["Sheet", words(), "A workbook with several offers them"],
  sheet_columns: ["Columns of the sheet", words({ placeholder: "For example: E:G" })],
  encoding: ["Alphabet of a text file", choice(CODE_PAGES)],
  exclude_lines: ["Rows to leave out", words({ placeholder: "For example: 4-8, 17" }), "As your spreadsheet numbers them"],
  missing: ["Blank conditions", choice([["error", "Report them"], ["drop", "Leave those rows out"], ["impute", "Fill in the usual value"]])],
  out_of_range: ["Results out of range", choice([["error", "Report them"], ["clip", "Move them to the bound"]])],
  hidden_rows: ["Hidden rows", choice([["auto", "Ask"], ["use", "Use them"], ["exclude", "Leave them out"]])],
  flagged_rows: ["Rows that failed QC", choice([AUTO, ["use", "Use them"], ["exclude", "Leave them out"]])],
  detection_limits: ["Detection limits", ends(), "What BLQ, ND and TNTC stand for"],
  units: ["Units", perColumn(columns, words({ placeholder: "For example: uM" }))],
  rename: ["Other names for columns", mapping(words({ placeholder: "In the file" }), () => words({ placeholder: "New name" }))],
  read_as: [
    "What cells stand for",
    perColumn(columns, mapping(words({ placeholder: "The cell" }), () => words({ placeholder: "A value, or: blank" }), ["Cell", "Meaning"])),
    null,
    (given) => ({ read_as: mapValues(given, (own) => mapValues(own, (meaning) => (meaning.toLowerCase() === "blank" ? null : meaning))) }),
  ],
  date_order: ["Order of dates", perColumn(columns, choice([["", "Choose an order"], ["dmy", "Day first"], ["mdy", "Month first"]]))],
  decimal_mark: ["Decimal marks", perColumn(columns, mark)],
  thousands_mark: ["Thousands marks", perColumn(columns, mark)],
  fill_down: ["A blank repeats the cell above in", some(columns)],
  headings_in: ["Headings stand over blocks of rows in", some(columns)],
  case_sensitive: ["Capitals matter in", some(columns)],
};

const descriptorsOf = (text) =>
  Object.fromEntries(pastedRows(text).map(Object.entries).map(([[, level], ...rest]) => [level, Object.fromEntries(rest)]));

const DESIGN = {
  vehicle: ["Vehicle control", aLevel(factors), "The level that is every other level's zero dose"],
  no_vehicle: ["There is no vehicle control", flag, null, () => ({ vehicle: {} })],
  blank: ["Blank wells", aLevel(factors), "The level that holds the background alone"],
  no_blank: ["There are no blank wells", flag, null, () => ({ blank: {} })],
  monotone: ["Direction of the response", perColumn(numeric, choice([AUTO, ["decreasing", "It only falls"], ["increasing", "It only rises"], ["none", "It is no dose curve"]]))],
  levels: ["Levels not yet tried", perColumn(labelled, lines())],
  descriptors: ["Numbers that describe each level", perColumn(factors, pasted), "The first column names the levels", (given) => ({ descriptors: mapValues(given, descriptorsOf) })],
};

const MODEL = {
  kernel: ["Kernel", words({ placeholder: "Work it out" }), "Such as matern52, or rbf + linear"],
  likelihood: ["Scatter", choice([AUTO, ["gaussian", "Normal"], ["student_t", "Normal, with outliers"], ["binomial", "Binomial"], ["hurdle", "Piled up on a bound"], ["bernoulli", "Yes or no"], ["poisson", "Poisson"]])],
  output_transform: ["Scale of the result", choice([AUTO, ["identity", "Its own"], ["log", "Log"], ["logit", "Logit"], ["arcsine", "Arcsine"]])],
  inference: ["Inference", choice([AUTO, ["exact", "Exact"], ["sparse", "Sparse, for a large table"]])],
  fit_method: ["Fitting method", choice([AUTO, ["map", "Most probable"], ["cv", "Cross-validation"], ["mcmc", "Full Bayes"]])],
  mean: ["Trend", choiceOrNumber([AUTO, ["constant", "None"], ["zero", "Zero"], ["linear", "A straight line"], ["smooth", "A smooth curve"], ["hill", "A Hill curve"]], "A known mean")],
  noise: ["Noise", choiceOrNumber([AUTO, ["constant", "Constant"], ["varying", "Varying"], ["none", "None"]], "A known SD")],
  input_transforms: ["Scales of the conditions", perColumn(numeric, choice([AUTO, ["identity", "Its own"], ["log", "Log"]]))],
};

const aSum = record({
  columns: ["Columns", some(numeric)],
  equals: ["Exactly", number()],
  min: ["At least", number()],
  max: ["At most", number()],
  weights: ["Weights other than 1", perColumn(numeric, number())],
});
const weighted = ({ columns: named = [], weights, ...rest }) =>
  weights ? { weights: { ...Object.fromEntries(named.map((name) => [name, 1])), ...weights }, ...rest } : { columns: named, ...rest };
const aPart = mapping(one(inputs, "Choose a column"), (context, name) => (featureOf(context, name)?.levels ? some(levelsOf(context, name)) : ends()));

const CONSTRAINTS = {
  steps: ["Steps", perColumn(numeric, lines("A step, or each allowed value on its own line")), "A step of 0 allows any value", (given) => ({ steps: mapValues(given, (own) => (own.length > 1 ? own : own[0])) })],
  no_sums: ["Lift the table's own sums", flag, null, () => ({ sums: [] })],
  sums: ["Sums", many(aSum, "Add a sum"), "Such as the parts of a blend, or a budget", (given) => ({ sums: given.map(weighted) })],
  at_most: ["Most ingredients", many(record({ columns: ["Columns", some(numeric)], nonzero: ["Most above 0", number({ min: 0, step: 1 })] }), "Add a limit")],
  exclude: ["Combinations never to run", many(aPart, "Add a combination")],
  same_in_batch: ["The same in every run", some(inputs)],
};

const targetOf = ({ targets }, name) => targets.find(({ column }) => column === name) ?? {};

const QUESTIONS = {
  require: ["Limits on results", mapping(one(({ targets }) => targets.map(({ column }) => column), "Choose a result"), (context, name) => ends(result(targetOf(context, name))), ["Result", "Limits"])],
  coverage: ["Width of intervals", choice([[0.95, "95%"], [0.5, "50%"], [0.8, "80%"], [0.9, "90%"], [0.99, "99%"]])],
  quantiles: ["Quantiles", many(number({ min: 0, max: 1, ariaLabel: "Quantile", placeholder: "0 to 1" }))],
  include_noise: ["Answer for", choice([["", "The usual for this question"], [true, "One new measurement"], [false, "The underlying response"]])],
  allow_new_groups: ["Groups that may be new", some(groups)],
  average_over: ["Average over", some(groups), "The table then needs no such column"],
  check: ["Flag results that lie outside their forecast", flag],
  prefix: ["Start of the added headers", words({ placeholder: "pred_" })],
  keep: ["Columns to copy", some(columns)],
  dilution: ["Column of dilutions", one(columns)],
  reference: ["Compare potency with", aLevel(labelled)],
  n_samples: ["Number of draws", number({ min: 1, step: 1, placeholder: "1" })],
  prior: ["Draw as if there were no results", flag],
  seed: ["Seed", number({ min: 0, step: 1 }), "The same seed repeats the answer"],
  untried: ["Choose among the table's untried rows", flag, null, () => ({ candidates: "untried" })],
  candidates: ["Choose only among these runs", pasted, null, (text) => ({ candidates: pastedRows(text) })],
  pending: ["Runs still on the bench", pasted, null, (text) => ({ pending: pastedRows(text) })],
  results: ["Results that you will measure", lines(), "Each gets a blank column"],
  scale: ["Score on", choice([["identity", "The result's own scale"], ["log", "A log scale"], ["logit", "The logit scale"]])],
};

const VERSIONS = {
  kind: ["What it holds", choice(KINDS)],
  description: ["Description", words({ maxLength: 2000 })],
  allow_schema_change: ["Let this name mean another result or unit", flag],
  retract: ["Ids to retract", lines()],
  restore: ["Ids to restore", lines()],
  reason: ["Reason", words({ maxLength: 2000 }), "It is kept in the audit trail"],
};

const OWN_FORMS = {
  ...Object.fromEntries(ROLES.map(([name, title]) => [name, [title]])),
  trials: ["Total", one(columns)],
  standard_error: ["Error (SD)", one(columns)],
  replicate_columns: ["Replicate", some(columns)],
  ignore: ["Not used", some(columns)],
  ...mapValues(
    {
      ...{ target: "Column to forecast", name: "Model name", features: "Role", exclude_rows: "Rows to leave out", include_rows: "Your answers" },
      ...{ threshold: "Chance of at least", column: "Dose column", value: "Response to reach", values: "Response to reach", relative: "That value is" },
      ...{ by: "For each", fixed: "Where to look", bounds: "Where to look", effect: "Effect", rows: "Table", row: "Conditions", against: "Start from" },
      ...{ a: "Condition A", b: "Condition B", n: "Number of runs", goal: "Aim for", objectives: "Aim for", models: "Versions to score" },
      ...{ second: "Heat map with", draws: "Show plausible curves", page: "Page of panels" },
    },
    (title) => [title],
  ),
};

export const FIELDS = mapValues(
  { ...READING, ...DESIGN, ...MODEL, ...CONSTRAINTS, ...QUESTIONS, ...VERSIONS, ...OWN_FORMS },
  ([title, widget, help, sent]) => ({ title, widget, help, sent }),
);
export const [READING_FIELDS, DESIGN_FIELDS, MODEL_FIELDS, CONSTRAINT_FIELDS] = [READING, DESIGN, MODEL, CONSTRAINTS].map(Object.keys);
