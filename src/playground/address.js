// The pipeline in the address's fragment, which reaches no server and so no log.
import { fitsGrid } from "./kernel.js";
import { MEASURE_NAMES } from "./measures.js";
import { emptyValues, findNamed, readJsonCall, textOfJson, writeQuery } from "./query.js";
import { READING_KEYS } from "./reading.js";
/** @import { Argument, Catalogue } from "./daemon.js" */
/** @import { Pipeline } from "./query.js" */

/** @typedef {Pipeline & {measures: string[], leftOut: string[]}} Shared */

/** As many as the daemon takes. */
const MOST_STEPS = 32;

/**
 * A list shows a keyword only in its own spelling.
 * @param {Argument} argument
 * @param {string} value
 */
function asListed({ type, keywords = [] }, value) {
  const words = type === "boolean" ? ["false", "true"] : keywords;
  return words.find((word) => word.toLowerCase() === value.toLowerCase()) ?? value;
}

/**
 * Throws the reason if the page has no control for the pair. So a link can name no URL to fetch,
 * and sends nothing that is not shown.
 * @param {Shared} shared
 * @param {string} key
 * @param {unknown} value
 * @param {Catalogue} catalogue
 */
function takePair(shared, key, value, catalogue) {
  if (key === "op") {
    if (shared.steps.length === MOST_STEPS) throw new Error(`the most is ${MOST_STEPS} steps`);
    const { operation, values } = readJsonCall(value, catalogue.ops);
    for (const argument of operation.args.filter(({ name }) => name in values)) {
      if (argument.type === "kernel" && !fitsGrid(values[argument.name]))
        throw new Error("its rows differ in length, or are too large for the grid");
      values[argument.name] = asListed(argument, values[argument.name]);
    }
    shared.steps.push({ operation, values });
  } else if (key === "pipeline") {
    const json = typeof value === "string" ? JSON.parse(value) : null;
    if (!(json instanceof Object)) throw new Error("it is no JSON object");
    const { ops = [], ...keys } = json;
    const calls = [ops].flat().map((call) => /** @type {[string, unknown]} */ (["op", call]));
    takePairs(shared, [...calls, ...Object.entries(keys)], catalogue);
  } else if (key === "measure") {
    const names = textOfJson(value).toLowerCase().split(/\s*,\s*/);
    if (names.some((name) => !MEASURE_NAMES.includes(name)))
      throw new Error("there is no such measure");
    shared.measures.push(...names);
  } else {
    const argument = findNamed(catalogue.output, key);
    if (!argument) throw new Error("the page has no control for it");
    if (READING_KEYS.includes(key)) throw new Error("it belongs to a file; set it under Image");
    if (key in shared.output) throw new Error("it is given twice");
    shared.output[key] = asListed(argument, textOfJson(value).trim());
  }
}

/**
 * @param {Shared} shared
 * @param {Iterable<[string, unknown]>} pairs
 * @param {Catalogue} catalogue
 */
function takePairs(shared, pairs, catalogue) {
  for (const [key, value] of pairs) {
    try {
      if (key !== "op" || value) takePair(shared, key.trim().toLowerCase(), value, catalogue);
    } catch (error) {
      // Only a step is quoted, since another key's value may be a secret.
      const what = key === "op" && typeof value === "string" ? `op=${value}` : key;
      const { message } = /** @type {Error} */ (error);
      const reason = error instanceof SyntaxError ? "it is not JSON" : message;
      shared.leftOut.push(`“${what.replace(/^(.{40}).+/su, "$1…")}”: ${reason}.`);
    }
  }
}

/**
 * @param {string} fragment with its "#"; anybody may have written it
 * @param {Catalogue} catalogue
 */
export function readAddress(fragment, catalogue) {
  /** @type {Shared} */
  const shared = { steps: [], output: emptyValues(), measures: [], leftOut: [] };
  takePairs(shared, new URLSearchParams(fragment.slice(1)), catalogue);
  return shared;
}

/**
 * An empty pipeline is written too, since no fragment means the first example.
 * @param {Pipeline} pipeline
 * @param {string[]} measures
 */
export function writeAddress({ steps, output }, measures) {
  return `#${writeQuery({ steps, output: { ...output, measure: measures.join() } }) || "op="}`;
}
