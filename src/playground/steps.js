// The list of a pipeline's steps.
import { kindOf } from "./daemon.js";
import { byId, make } from "./dom.js";
import { makeField } from "./fields.js";
import { emptyValues, readCall } from "./query.js";
import { sampleNameFor } from "./seconds.js";
/** @import { Argument, Operation } from "./daemon.js" */
/** @import { Step } from "./query.js" */

/**
 * @param {Argument} argument
 * @param {string} [suggestion]
 */
function startingValue(argument, suggestion) {
  const { keywords = [], minimum = 0, maximum = 1 } = argument;
  const type = kindOf(argument);
  if (type === "keyword") return keywords.find((word) => word === suggestion) ?? keywords[0] ?? "";
  if (type === "image") return keywords[0] ?? sampleNameFor(suggestion);
  return suggestion ?? `${Math.min(Math.max(1, minimum), maximum)}`;
}

/**
 * Enough for a new step to run and show its effect: what it requires, and its example's first value.
 * A text also gets the example's colours, which show on any picture.
 * @param {Operation} operation
 */
function startingStep(operation) {
  const example = readCall(operation.example ?? operation.name, [operation]).values;
  const values = emptyValues();
  const hasText = operation.args.some(({ type }) => type === "text");
  for (const argument of operation.args) {
    const isInk = hasText && argument.type === "color" && argument.name in example;
    if (argument.required || isInk || argument.name === Object.keys(example)[0])
      values[argument.name] = startingValue(argument, example[argument.name]);
  }
  return { operation, values };
}

export class StepList {
  /** @type {Map<Element, Step>} The list on the page holds their order. */
  #steps = new Map();
  #list = byId("steps", "ol");
  #changed;

  /**
   * @param {Operation[]} listed
   * @param {() => void} changed
   */
  constructor(listed, changed) {
    this.#changed = changed;
    const operations = [...listed].sort((a, b) => a.name.localeCompare(b.name));
    const menu = byId("operation", "select");
    const describe = () => {
      byId("summary").textContent = operations[menu.selectedIndex].summary;
    };
    menu.append(...operations.map(({ name }) => new Option(name)));
    menu.onchange = describe;
    describe();
    byId("add").onclick = () => {
      this.#add(startingStep(operations[menu.selectedIndex])).focus();
      changed();
    };
    this.#add(startingStep(listed[0]));
  }

  /** @returns {Step[]} a copy */
  get steps() {
    return structuredClone([...this.#list.children].flatMap((item) => this.#steps.get(item) ?? []));
  }

  set steps(steps) {
    this.#steps.clear();
    this.#list.replaceChildren();
    for (const step of steps) this.#add(step);
  }

  /** @param {Step} step */
  #add({ operation, values }) {
    const { name, summary, args } = operation;
    const item = make("li", { class: "step", tabindex: "-1", "aria-label": name });
    /** @type {(kind: string, symbol: string, title: string, act: () => void) => HTMLElement} */
    const button = (kind, symbol, title, act) => {
      const element = make("button", { class: kind, title, "aria-label": title }, symbol);
      element.onclick = () => {
        act();
        this.#changed();
      };
      return element;
    };
    // The neighbour is what moves, since a moved element loses the focus.
    /** @type {(neighbour: Element | null, side: "before" | "after") => void} */
    const pass = (neighbour, side) => {
      if (neighbour) item[side](neighbour);
      item.scrollIntoView({ block: "nearest" });
    };
    item.append(
      make(
        "div",
        { class: "row" },
        make("h3", {}, name),
        button("up", "↑", `Move ${name} up`, () => pass(item.previousElementSibling, "after")),
        button("down", "↓", `Move ${name} down`, () => pass(item.nextElementSibling, "before")),
        button("remove", "✕", `Remove ${name}`, () => this.#remove(item)),
      ),
      make("p", { class: "note" }, summary),
      make(
        "div",
        { class: "fields" },
        ...args.map((each) => makeField(each, values, this.#changed)),
      ),
    );
    this.#steps.set(item, { operation, values });
    this.#list.append(item);
    // A text starts in the middle, where the divider would hide half of it.
    if (item.querySelector("textarea")) byId("alone", "input").checked = true;
    return item;
  }

  /** @param {HTMLElement} item */
  #remove(item) {
    /** @type {HTMLElement} */ (item.nextElementSibling ?? byId("operation")).focus();
    this.#steps.delete(item);
    item.remove();
  }
}
