// The pipeline's editor: a list of steps, and the output keys.
import { byId, make } from "./dom.js";
import { makeField } from "./fields.js";
import { readExample } from "./query.js";
/** @import { Argument, Catalogue, Operation } from "./daemon.js" */
/** @import { Pipeline, Step, Values } from "./query.js" */

const COMMON_KEYS = ["format", "quality"];

/**
 * @param {Argument} argument
 * @param {string} [suggestion]
 */
function startingValue({ type, keywords = [], minimum = 0, maximum = 1 }, suggestion) {
  if (type === "keyword") return keywords.find((word) => word === suggestion) ?? keywords[0] ?? "";
  return suggestion ?? `${Math.min(Math.max(1, minimum), maximum)}`;
}

/**
 * Enough for a new step to run and show its effect: what it requires, and its example's first value.
 * @param {Operation} operation
 */
function startingValues(operation) {
  const example = readExample(operation);
  /** @type {Values} A site filter's argument may be called "constructor". */
  const values = Object.create(null);
  for (const argument of operation.args) {
    const index = example.findIndex(([name]) => name === argument.name);
    if (argument.required || index === 0)
      values[argument.name] = startingValue(argument, example[index]?.[1]);
  }
  return values;
}

export class Editor {
  /** @type {Map<Element, Step>} The list on the page holds their order. */
  #steps = new Map();
  /** @type {Values} */
  #output = {};
  #list = byId("steps", "ol");
  #changed;

  /**
   * @param {Catalogue} catalogue
   * @param {() => void} changed
   */
  constructor(catalogue, changed) {
    this.#changed = changed;
    const operations = [...catalogue.ops].sort((a, b) => a.name.localeCompare(b.name));
    const menu = byId("operation", "select");
    const describe = () => {
      byId("summary").textContent = operations[menu.selectedIndex].summary;
    };
    menu.append(...operations.map(({ name }) => new Option(name)));
    menu.onchange = describe;
    describe();
    byId("add").onclick = () => this.#add(operations[menu.selectedIndex]).focus();

    for (const key of catalogue.output) {
      const group = byId(COMMON_KEYS.includes(key.name) ? "common-keys" : "other-keys");
      group.append(makeField(key, this.#output, changed));
    }
    this.#add(catalogue.ops[0]);
  }

  /** @returns {Pipeline} a copy */
  get pipeline() {
    const steps = [...this.#list.children].flatMap((item) => this.#steps.get(item) ?? []);
    return structuredClone({ steps, output: this.#output });
  }

  /** @param {Operation} operation */
  #add(operation) {
    const { name, summary, args } = operation;
    const values = startingValues(operation);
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
    this.#changed();
    return item;
  }

  /** @param {HTMLElement} item */
  #remove(item) {
    /** @type {HTMLElement} */ (item.nextElementSibling ?? byId("operation")).focus();
    this.#steps.delete(item);
    item.remove();
  }
}
