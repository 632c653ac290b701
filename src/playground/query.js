// Pipelines in the query form. Values stay text throughout, and the daemon judges them.
/** @import { Operation } from "./daemon.js" */

/**
 * @typedef {Record<string, string>} Values by name; an empty one is left to its default
 * @typedef {{operation: Operation, values: Values}} Step
 * @typedef {{steps: Step[], output: Values}} Pipeline
 */

/**
 * Mends a typographic minus and a decimal comma. "1,000" is ambiguous, and stays as it is.
 * @param {string} text
 */
export function tidyNumber(text) {
  const plain = text.trim().replace("−", "-");
  return /^-?[1-9]\d{0,2},\d{3}$/.test(plain) ? plain : plain.replace(/^(-?\d*),(\d+)$/, "$1.$2");
}

/** @param {Step} step */
function writeCall({ operation, values }) {
  const pieces = [operation.name];
  operation.args.forEach(({ name }, position) => {
    const value = values[name];
    if (value) pieces.push(pieces.length === position + 1 ? value : `${name}=${value}`);
  });
  return pieces.join(":");
}

/**
 * The reverse of writeCall, for an operation's example.
 * @param {Operation} operation
 * @returns {[name: string, value: string][]}
 */
export function readExample({ example = "", args }) {
  return example
    .split(":")
    .slice(1)
    .map((piece, position) => {
      const [first, second] = piece.split("=");
      return second === undefined ? [args[position].name, first] : [first, second];
    });
}

/**
 * Leaves the pipeline's own punctuation readable.
 * @param {string} text
 */
function escapeValue(text) {
  return encodeURIComponent(text).replace(/%(3A|2C|2F|3D)/g, decodeURIComponent);
}

/** @param {Pipeline} pipeline */
export function processTarget({ steps, output }) {
  const pairs = [...steps.map((step) => ["op", writeCall(step)]), ...Object.entries(output)];
  const query = pairs
    .filter(([, value]) => value)
    .map(([key, value]) => `${key}=${escapeValue(value)}`)
    .join("&");
  return query ? `v1/process?${query}` : "v1/process";
}
