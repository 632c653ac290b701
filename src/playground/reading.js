// The keys that choose what is read of the input. They belong to one file, and end with it.
import { byId } from "./dom.js";
import { makeField } from "./fields.js";
import { emptyValues } from "./query.js";
/** @import { Argument } from "./daemon.js" */

export const READING_KEYS = ["page", "channel", "partial"];

/**
 * Replaces the controls, and returns the values that the new ones keep.
 * @param {Argument[]} keys all the output keys
 * @param {number} frames
 * @param {() => void} changed
 */
export function showReadingKeys(keys, frames, changed) {
  const values = emptyValues();
  byId("page-key").replaceChildren();
  byId("reading-keys").replaceChildren();
  for (const key of keys.filter(({ name }) => READING_KEYS.includes(name))) {
    if (key.name !== "page") {
      byId("reading-keys").append(makeField({ ...key, maximum: 0 }, values, changed));
    } else if (frames > 1) {
      const takes = `a whole number from 0 to ${frames - 1}`;
      const pages = { ...key, maximum: frames - 1, default: `all ${frames}`, takes };
      byId("page-key").append(makeField(pages, values, changed));
    }
  }
  return values;
}
