// A control for each type of argument in /v1/ops.
import { kindOf } from "./daemon.js";
import { make, selectValue } from "./dom.js";
import { makeKernelField } from "./kernel.js";
import { tidyNumber } from "./numbers.js";
import { makePointButton } from "./point.js";
import { secondImageControl } from "./seconds.js";
/** @import { Argument } from "./daemon.js" */
/** @import { Values } from "./query.js" */

/** @typedef {(argument: Argument, text: string, change: (text: string) => void) => HTMLElement[]} Control */

const SLIDER_STEPS = 240;
let fieldCount = 0;

/**
 * @param {Argument} argument
 * @param {string} text
 * @param {(text: string) => void} change
 */
function makeTextBox(argument, text, change) {
  const box = make("input", {
    type: "text",
    value: text,
    placeholder: `${argument.default ?? (argument.required ? "" : "auto")}`,
    autocomplete: "off",
    autocapitalize: "off",
    spellcheck: "false",
  });
  box.oninput = () => change(box.value.trim());
  return box;
}

/** @type {Control} */
function choiceControl(argument, text, change) {
  const fallback = argument.default;
  const words = argument.type === "boolean" ? ["false", "true"] : (argument.keywords ?? []);
  /** @param {string} word */
  const valueOf = (word) => (word === `${fallback}` ? "" : word);
  const options = words.map((word) => new Option(word, valueOf(word)));
  if (fallback === undefined && !argument.required) options.unshift(new Option("(default)", ""));
  const select = make("select", {}, ...options);
  selectValue(select, valueOf(text));
  select.onchange = () => change(select.value);
  return kindOf(argument) === "point" ? [select, makePointButton(select, change)] : [select];
}

/** @type {Control} */
function numberControl(argument, text, change) {
  const { minimum = 0, maximum = 0, keywords = [] } = argument;
  const span = maximum - minimum;
  const box = makeTextBox(argument, text, (typed) => change(tidyNumber(typed)));
  // Phones' number pads have neither letters nor a minus.
  if (minimum >= 0 && !keywords.length) box.inputMode = "decimal";
  const words = make(
    "datalist",
    { id: `words-${fieldCount}` },
    ...keywords.map((word) => new Option(word)),
  );
  box.setAttribute("list", words.id);
  if (span <= 0 || span > (minimum < 0 ? 1e3 : 1e5)) return [box, words];

  // Where the useful values are the small ones, they get most of the slider's length.
  const usual = Number(argument.default ?? (argument.name === "quality" ? maximum : minimum));
  const startsLow = minimum >= 0 && usual <= minimum + span / 8;
  const power = startsLow ? Math.max(1, Math.log10(span)) : 1;
  const steps =
    argument.type === "integer" && power === 1 ? Math.min(span, SLIDER_STEPS) : SLIDER_STEPS;
  const slider = make("input", { type: "range", max: `${steps}`, "aria-label": argument.name });
  const follow = () => {
    const shown = box.value || box.placeholder;
    const share = Math.max(0, (Number(tidyNumber(shown)) - minimum) / span || 0);
    slider.value = `${Math.round(steps * share ** (1 / power))}`;
    slider.setAttribute("aria-valuetext", shown);
  };
  follow();
  box.addEventListener("input", follow);
  slider.oninput = () => {
    const exact = minimum + span * (slider.valueAsNumber / steps) ** power;
    const round = argument.type === "integer" ? Math.round(exact) : Number(exact.toPrecision(3));
    box.value = `${Math.min(Math.max(round, minimum), maximum)}`;
    slider.setAttribute("aria-valuetext", box.value);
    change(box.value);
  };
  return [box, words, slider];
}

/** @type {Control} */
function colourControl(argument, text, change) {
  const picker = make("input", { type: "color", "aria-label": `Pick ${argument.name}` });
  const box = makeTextBox(argument, text, (typed) => change(typed.replace(/^#/, "")));
  const digits = () => {
    const [hex = "fff"] = (box.value || box.placeholder).match(/[\da-f]{3,8}/i) ?? [];
    return hex.length > 4 ? hex : hex.replace(/./g, "$&$&");
  };
  const follow = () => {
    picker.value = `#${digits().padEnd(6, "0").slice(0, 6)}`;
  };
  follow();
  box.addEventListener("input", follow);
  picker.oninput = () => {
    box.value = picker.value.slice(1) + digits().slice(6); // the picker has no alpha
    change(box.value);
  };
  return [box, picker];
}

/** @type {Control} */
function textControl(argument, text, change) {
  // One with a default, such as a font, is a name and needs only a line.
  if (!argument.required) return [makeTextBox(argument, text, change)];
  const box = make("textarea", { rows: "2", dir: "auto" }, text);
  box.oninput = () => change(box.value.trim());
  return [box];
}

/** @type {Record<Exclude<Argument["type"], "kernel">, Control>} */
const CONTROLS = {
  number: numberControl,
  integer: numberControl,
  boolean: choiceControl,
  keyword: choiceControl,
  point: choiceControl,
  color: colourControl,
  image: secondImageControl,
  text: textControl,
  numbers: (argument, text, change) => [makeTextBox(argument, text, change)],
};

/**
 * A labelled control that keeps the argument's entry in `values`.
 * @param {Argument} argument
 * @param {Values} values
 * @param {() => void} changed
 */
export function makeField(argument, values, changed) {
  const { name } = argument;
  const type = kindOf(argument);
  const text = (values[name] ??= "");
  /** @param {string} newText */
  const change = (newText) => {
    values[name] = newText;
    changed();
  };
  if (type === "kernel") return makeKernelField(argument, text, change);

  const id = `field-${++fieldCount}`;
  const [control, ...companions] = CONTROLS[type](argument, text, change);
  const title = `${argument.summary.replaceAll("`", "")}. Takes ${argument.takes}.`;
  Object.assign(control, { id, name, title });
  return make(
    "div",
    { class: "field" },
    make("label", { for: id, title }, name),
    control,
    ...companions,
  );
}
