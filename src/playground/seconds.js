// Second images: the files that steps name, and the control that chooses one.
import { kindOf } from "./daemon.js";
import { make, watchPicker } from "./dom.js";
import { SAMPLE_KINDS, sampleFile } from "./samples.js";
/** @import { Control } from "./fields.js" */
/** @import { Step } from "./query.js" */

const SAMPLE_PREFIX = "sample-";

/** @type {Map<string, File>} by name in lower case, since the daemon ignores case */
const chosenSeconds = new Map();

/** @param {string} name */
function secondNamed(name) {
  const kind = SAMPLE_KINDS.find((each) => SAMPLE_PREFIX + each === name.toLowerCase());
  return kind ? sampleFile(kind) : chosenSeconds.get(name.toLowerCase());
}

/** @param {string} [suggestion] the name in an operation's example */
export function sampleNameFor(suggestion) {
  return SAMPLE_PREFIX + (SAMPLE_KINDS.find((kind) => kind === suggestion) ?? "chart");
}

/**
 * A name like the file's, which no other image has.
 * @param {File} file
 * @param {string[]} marks the names that the daemon's settings have taken
 */
function nameForSecond(file, marks) {
  const words = file.name.replace(/\.[^.]*$/, "").match(/[a-z\d]+/gi) ?? ["second"];
  const stem = words.join("_").toLowerCase().slice(0, 30);
  const taken = ["image", "pipeline", ...marks.map((mark) => mark.toLowerCase())];
  let name = stem;
  for (let count = 2; taken.includes(name) || secondNamed(name); count++) name = stem + count;
  return name;
}

/**
 * The files that the steps name.
 * @param {Step[]} steps
 */
export function secondsOf(steps) {
  /** @type {Map<string, File>} */
  const seconds = new Map();
  for (const { operation, values } of steps) {
    for (const argument of operation.args.filter((each) => kindOf(each) === "image")) {
      const name = values[argument.name]?.toLowerCase();
      const isMark = argument.keywords?.some((mark) => mark.toLowerCase() === name);
      const file = name && !isMark && secondNamed(name);
      if (file) seconds.set(name, file);
    }
  }
  return seconds;
}

export class MissingSecond extends Error {
  /** @param {HTMLSelectElement} field */
  constructor(field) {
    super(`Choose a file for the second image “${field.value}”. An address cannot hold one.`);
    this.field = field;
  }
}

/** The daemon's own refusal would tell of curl, and not of the page's controls. */
export function checkSeconds() {
  const field = document.querySelector(".second .missing:checked")?.closest("select");
  if (field) throw new MissingSecond(field);
}

/** @type {Control} */
export function secondImageControl({ name: label, required, keywords: marks = [] }, text, change) {
  const select = make("select", { class: "second" });
  const button = make("button", { "aria-label": `Choose a file for ${label}` }, "File…");
  const picker = make("input", { type: "file", hidden: "" });
  let name = marks.find((mark) => mark.toLowerCase() === text.toLowerCase()) ?? text.toLowerCase();
  // An address names its second images, but cannot hold them.
  const lacksFile = () => name !== "" && !marks.includes(name) && !secondNamed(name);

  const list = () => {
    /** @type {(title: string, options: HTMLOptionElement[]) => HTMLElement[]} */
    const group = (title, options) =>
      options.length ? [make("optgroup", { label: title }, ...options)] : [];
    const files = [...chosenSeconds].map(([each, file]) => new Option(file.name, each));
    const samples = SAMPLE_KINDS.map((kind) => new Option(kind, SAMPLE_PREFIX + kind));
    const missing = make("option", { class: "missing", value: name }, `${name} (no file)`);
    select.replaceChildren(
      ...(required && name ? [] : [new Option("(none)", "")]),
      ...(lacksFile() ? [missing] : []),
      ...group("Your files", files),
      ...group("From the settings", marks.map((mark) => new Option(mark))),
      ...group("Samples", samples),
    );
    select.value = name;
  };
  /** @param {File} file */
  const take = (file) => {
    if (!lacksFile()) name = nameForSecond(file, marks);
    chosenSeconds.set(name, file);
    for (const each of document.querySelectorAll(".second")) each.dispatchEvent(new Event("list"));
    change(name);
  };
  list();
  select.addEventListener("list", list);
  select.onchange = () => change((name = select.value));
  watchPicker(button, picker, take);
  select.ondrop = button.ondrop = (event) => {
    if (!event.dataTransfer?.files.length) return;
    event.preventDefault();
    take(event.dataTransfer.files[0]);
  };
  return [select, button, picker];
}
