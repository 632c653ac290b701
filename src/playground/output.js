// The output keys. Only those that the result's format heeds are shown and sent.
import { byId } from "./dom.js";
import { makeField } from "./fields.js";
import { emptyValues } from "./query.js";
import { READING_KEYS } from "./reading.js";
/** @import { Argument, Catalogue } from "./daemon.js" */
/** @import { Values } from "./query.js" */

const COMMON_KEYS = ["format", "quality", "colors", "dtype"];

/**
 * @param {Argument} key
 * @param {string} value
 * @param {string} format
 */
function formatHeeds({ applies_to, keywords_apply_to = {} }, value, format) {
  const formats = Object.hasOwn(keywords_apply_to, value) ? keywords_apply_to[value] : applies_to;
  return formats?.includes(format) ?? true;
}

export class OutputForm {
  #values = emptyValues();
  /** @type {Map<Argument, HTMLElement>} */
  #fields = new Map();
  #catalogue;
  #changed;

  /**
   * @param {Catalogue} catalogue
   * @param {() => void} changed
   */
  constructor(catalogue, changed) {
    this.#catalogue = catalogue;
    this.#changed = changed;
    this.load({});
  }

  /** @param {Values} values */
  load(values) {
    const { output, formats } = this.#catalogue;
    this.#values = Object.assign(emptyValues(), values);
    const aliased = formats.find(({ alias }) => alias && alias === values.format);
    if (aliased) this.#values.format = aliased.name;
    for (const field of this.#fields.values()) field.remove();
    this.#fields.clear();
    for (const key of output.filter(({ name }) => !READING_KEYS.includes(name))) {
      const keywords = key.keywords?.filter((word) => formats.every(({ alias }) => alias !== word));
      const field = makeField({ ...key, keywords }, this.#values, this.#changed);
      byId(COMMON_KEYS.includes(key.name) ? "common-keys" : "other-keys").append(field);
      this.#fields.set(key, field);
    }
    if (Object.keys(values).some((name) => !COMMON_KEYS.includes(name)))
      byId("other-keys").closest("details")?.setAttribute("open", "");
  }

  /** All that are set, so that an address loses none to the format of the image at hand. */
  get values() {
    return { ...this.#values };
  }

  /**
   * Shows the keys that apply, and returns them. The others keep their values for later.
   * @param {string | undefined} usualFormat the result's if none is named, once that is known
   */
  narrow(usualFormat) {
    const named = this.#values.format;
    const known = this.#catalogue.output[0].keywords?.includes(named) ? named : undefined;
    const format = named ? known : usualFormat;
    /** @type {(key: Argument, value: string) => boolean} */
    const applies = (key, value) => !format || formatHeeds(key, value, format);
    const sent = emptyValues();
    for (const [key, field] of this.#fields) {
      const value = this.#values[key.name];
      field.hidden = !applies(key, "");
      if (value && applies(key, value)) sent[key.name] = value;
      const select = field.querySelector("select");
      if (!select || !key.keywords_apply_to) continue;
      for (const option of select.options)
        option.hidden = option.disabled = !applies(key, option.value);
      select.value = sent[key.name] ?? "";
    }
    const idle = Object.keys(this.#values).filter((name) => this.#values[name] && !sent[name]);
    const pairs = idle.map((name) => `${name}=${this.#values[name]}`);
    byId("idle-keys").textContent = `Not sent for ${format}: ${pairs.join(", ")}.`;
    byId("idle-keys").hidden = !idle.length;
    const unnamed = byId("common-keys").querySelector("[name=format] option");
    if (unnamed) unnamed.textContent = usualFormat ? `(default: ${usualFormat})` : "(default)";
    // The daemon takes a tensor's keys only beside the format's name.
    if (format === "npy") sent.format = format;
    return sent;
  }
}
