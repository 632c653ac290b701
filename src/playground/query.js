// Pipelines in the query form. Values stay text throughout, and the daemon judges them.
/** @import { Operation } from "./daemon.js" */

/**
 * @typedef {Record<string, string>} Values by name; an empty one is left to its default
 * @typedef {{operation: Operation, values: Values}} Step
 * @typedef {{steps: Step[], output: Values}} Pipeline
 */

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
export function writeCall({ operation, values }) {
  const pieces = [operation.name];
  operation.args.forEach(({ name }, position) => {
    const value = values[name];
    if (value) pieces.push(pieces.length === position + 1 ? value : `${name}=${value}`);
  });
  return pieces.join(":");
}

/**
 * The reverse of writeCall. Throws the reason if a piece has no place.
 * @param {string} text
 * @param {Operation[]} operations
 * @returns {Step}
 */
export function readCall(text, operations) {
  const [name, ...pieces] = text.split(":");
  const operation = findNamed(operations, name);
  if (!operation) throw new Error("this daemon has no such operation");
  const values = emptyValues();
  pieces.forEach((piece, position) => {
    const [, key, value = piece] = piece.match(/^([^=]*)=(.*)$/s) ?? [];
    if (key === undefined && !value.trim()) return;
    const argument = key === undefined ? operation.args[position] : findNamed(operation.args, key);
    if (!argument) throw new Error(`${operation.name} has no such argument`);
    if (argument.name in values) throw new Error(`${argument.name} is given twice`);
    values[argument.name] = value.trim();
  });
  return { operation, values };
}

/**
 * Leaves the pipeline's own punctuation readable.
 * @param {Pipeline} pipeline
 */
export function writeQuery({ steps, output }) {
  const pairs = [...steps.map((step) => ["op", writeCall(step)]), ...Object.entries(output)];
  const query = new URLSearchParams(pairs.filter(([, value]) => value));
  return `${query}`.replace(/%(3A|2C|2F|3D)/g, decodeURIComponent);
}
