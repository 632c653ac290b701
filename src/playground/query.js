// Pipelines in the query form. Values stay text throughout, and the daemon judges them.
/** @import { Argument, Operation } from "./daemon.js" */

/**
 * @typedef {Record<string, string>} Values by name; an empty one is left to its default
 * @typedef {{operation: Operation, values: Values}} Step
 * @typedef {{steps: Step[], output: Values}} Pipeline
 */

const NAMING = /^[a-z]+=/i;

/**
 * With no prototype, since a site filter's argument may be called "constructor".
 * @returns {Values}
 */
export function emptyValues() {
  return Object.create(null);
}

/**
 * Names ignore case, as in the daemon.
 * @template {{name: string}} Item
 * @param {Item[]} items
 * @param {string} name
 */
export function findNamed(items, name) {
  return items.find((item) => item.name.toLowerCase() === name.trim().toLowerCase());
}

/** @param {Step} step */
function givenValues({ operation, values }) {
  return operation.args.flatMap(({ name }) => (values[name] ? [[name, values[name]]] : []));
}

/** @param {Step} step */
function writeCall({ operation, values }) {
  const pieces = [operation.name];
  let isNaming = false;
  for (const { name, type } of operation.args) {
    const value = values[name];
    if (value) pieces.push(isNaming ? `${name}=${value}` : value);
    isNaming ||= !value || type === "text";
  }
  return pieces.join(":");
}

/**
 * @param {string} name
 * @param {Operation[]} operations
 * @returns {Step}
 */
function startStep(name, operations) {
  const operation = findNamed(operations, name);
  if (!operation) throw new Error("this daemon has no such operation");
  return { operation, values: emptyValues() };
}

/**
 * @param {Step} step
 * @param {Argument | undefined} argument
 * @param {string} value
 */
function giveValue({ operation, values }, argument, value) {
  if (!argument) throw new Error(`${operation.name} has no such argument`);
  if (argument.name in values) throw new Error(`${argument.name} is given twice`);
  values[argument.name] = value.trim();
}

/**
 * The reverse of writeCall, by the daemon's rules. Throws the reason if a piece has no place.
 * @param {string} text
 * @param {Operation[]} operations
 */
export function readCall(text, operations) {
  const [name, ...pieces] = text.split(":");
  const step = startStep(name, operations);
  const { args } = step.operation;
  for (let position = 0; pieces.length; position++) {
    const piece = pieces.shift() ?? "";
    const [, key, rest] = piece.match(/^([^=]*)=(.*)$/s) ?? [];
    const unnamed = args.at(position);
    const named = key === undefined ? undefined : findNamed(args, key);
    const isNamed = unnamed?.type === "text" ? named && NAMING.test(piece) : key !== undefined;
    const argument = isNamed ? named : unnamed;
    let value = isNamed ? rest : piece;
    // A text may hold colons, so it ends only where a name follows.
    while (argument?.type === "text" && pieces.length && !NAMING.test(pieces[0]))
      value += `:${pieces.shift()}`;
    if (isNamed || value.trim()) giveValue(step, argument, value);
    // From here on, every argument needs its name.
    if (isNamed || argument?.type === "text") position = args.length;
  }
  return step;
}

/**
 * A value of the JSON form as the query form writes it.
 * @param {unknown} value
 * @returns {string}
 */
export function textOfJson(value) {
  if (Array.isArray(value)) return value.map(textOfJson).join(Array.isArray(value[0]) ? "/" : ",");
  if (value instanceof Object) throw new Error("a value is an object");
  return `${value ?? ""}`;
}

/**
 * @param {unknown} item of `ops` in the JSON form
 * @param {Operation[]} operations
 */
export function readJsonCall(item, operations) {
  if (!(item instanceof Object)) return readCall(`${item}`, operations);
  const { op, ...given } = /** @type {Record<string, unknown>} */ (item);
  const step = startStep(textOfJson(op), operations);
  for (const [key, value] of Object.entries(given))
    giveValue(step, findNamed(step.operation.args, key), textOfJson(value));
  return step;
}

/**
 * The query form, unless that would be read otherwise, as the text "a:size=3" would.
 * @param {Step} step
 */
function writeStep(step) {
  const call = writeCall(step);
  const given = givenValues(step);
  try {
    const read = givenValues(readCall(call, [step.operation]));
    if (JSON.stringify(read) === JSON.stringify(given)) return call;
  } catch {
    // It cannot be read at all.
  }
  return { op: step.operation.name, ...Object.fromEntries(given) };
}

/**
 * Leaves the pipeline's own punctuation readable.
 * @param {Pipeline} pipeline
 */
export function writeQuery({ steps, output }) {
  const ops = steps.map(writeStep);
  const calls = ops.every((call) => typeof call === "string")
    ? ops.map((call) => ["op", call])
    : [["pipeline", JSON.stringify({ ops })]];
  const pairs = [...calls, ...Object.entries(output)].filter(([, value]) => value);
  return `${new URLSearchParams(pairs)}`.replace(/%(3A|2C|2F|3D)/g, decodeURIComponent);
}
