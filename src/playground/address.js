// The pipeline in the address's fragment, which reaches no server and so no log.
import { fitsGrid } from "./kernel.js";
import { MEASURE_NAMES } from "./measures.js";
import { emptyValues, findNamed, readCall, writeQuery } from "./query.js";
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
 * @param {string} value
 * @param {Catalogue} catalogue
 */
function takePair(shared, key, value, catalogue) {
  if (key === "op") {
    if (shared.steps.length === MOST_STEPS) throw new Error(`the most is ${MOST_STEPS} steps`);
    const { operation, values } = readCall(value, catalogue.ops);
    for (const argument of operation.args.filter(({ name }) => name in values)) {
      if (argument.type === "kernel" && !fitsGrid(values[argument.name]))
        throw new Error("its rows differ in length, or are too large for the grid");
      values[argument.name] = asListed(argument, values[argument.name]);
    }
    shared.steps.push({ operation, values });
  } else if (key === "measure") {
    const names = value.split(",").map((name) => name.trim().toLowerCase());
    if (names.some((name) => !MEASURE_NAMES.includes(name)))
      throw new Error("there is no such measure");
    shared.measures.push(...names);
  } else {
    const argument = findNamed(catalogue.output, key);
    if (!argument) throw new Error("the page has no control for it");
    if (READING_KEYS.includes(key)) throw new Error("it belongs to a file; set it under Image");
    if (key in shared.output) throw new Error("it is given twice");
    shared.output[key] = asListed(argument, value.trim());
  }
}

/**
 * @param {string} fragment with its "#"; anybody may have written it
 * @param {Catalogue} catalogue
 */
export function readAddress(fragment, catalogue) {
  /** @type {Shared} */
  const shared = { steps: [], output: emptyValues(), measures: [], leftOut: [] };
  for (const [key, value] of new URLSearchParams(fragment.slice(1))) {
    try {
      if (key !== "op" || value) takePair(shared, key.trim().toLowerCase(), value, catalogue);
    } catch (error) {
      // Only a step is quoted, since another key's value may be a secret.
      const what = (key === "op" ? `op=${value}` : key).replace(/^(.{40}).+/su, "$1…");
      shared.leftOut.push(`“${what}”: ${/** @type {Error} */ (error).message}.`);
    }
  }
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
