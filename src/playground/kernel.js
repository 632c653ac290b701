// A grid for editing a kernel or a matrix.
import { make } from "./dom.js";
import { readBlock, weightOf } from "./numbers.js";
/** @import { Argument } from "./daemon.js" */

/** The daemon takes larger ones, but their grids would be no use to edit. */
const GRID_MAX_SIDE = 31;

/** @type {Record<string, [down: number, right: number]>} */
const ARROWS = { ArrowUp: [-1, 0], ArrowDown: [1, 0], ArrowLeft: [0, -1], ArrowRight: [0, 1] };

/** Unlike the name that a file manager copies along with a picture. */
const LIKE_CELLS = /^[-−+\d\s.,;/e]*$|\t|\[[^a-z]*[, ][^a-z]*\]|\[\[/i;

/** @type {WeakMap<Element, KernelGrid>} */
const grids = new WeakMap();

/** @param {string} text in the query form */
function rowsOfKernel(text) {
  return text.split("/").map((row) => row.split(","));
}

/** @param {string} text in the query form */
export function fitsGrid(text) {
  const rows = rowsOfKernel(text);
  const width = rows[0].length;
  return Math.max(rows.length, width) <= GRID_MAX_SIDE && rows.every((row) => row.length === width);
}

class KernelGrid {
  /**
   * @param {string} text in the query form
   * @param {(text: string) => void} change
   */
  constructor(text, change) {
    this.rows = rowsOfKernel(text);
    /** As last edited. Resizing starts from these, so the 1 on the way to 11 loses no weights. */
    this.edited = this.rows;
    this.change = change;
    this.cells = make("div", { class: "cells" });
    this.sum = make("span", { class: "note", role: "status" });
    this.height = this.makeSide("rows");
    this.width = this.makeSide("columns");
    this.draw();
  }

  /** @param {string} name */
  makeSide(name) {
    const limits = { min: "1", max: `${GRID_MAX_SIDE}`, required: "" };
    const side = make("input", { type: "number", name, "aria-label": name, ...limits });
    // On "change" the cells would be replaced under the click that leaves this field.
    side.oninput = () => {
      if (this.height.validity.valid && this.width.validity.valid) this.resize();
      else this.sum.textContent = `A side is from 1 to ${GRID_MAX_SIDE}.`;
    };
    return side;
  }

  /** Keeps the weight that lies on the pixel where it is. */
  resize() {
    const [height, width] = [this.height.valueAsNumber, this.width.valueAsNumber];
    const top = (this.edited.length >> 1) - (height >> 1);
    const left = (this.edited[0].length >> 1) - (width >> 1);
    this.fill(height, width, (y, x) => this.edited[top + y]?.[left + x]);
  }

  /**
   * @param {number} height
   * @param {number} width
   * @param {(y: number, x: number) => string | undefined} textAt
   */
  fill(height, width, textAt) {
    this.rows = Array.from({ length: height }, (_, y) =>
      Array.from({ length: width }, (_, x) => textAt(y, x) ?? "0"),
    );
    this.draw();
    this.report();
  }

  draw() {
    this.height.valueAsNumber = this.rows.length;
    this.width.valueAsNumber = this.rows[0].length;
    this.cells.style.setProperty("--columns", this.width.value);
    this.cells.replaceChildren(
      ...this.rows.flatMap((row, y) => row.map((_, x) => this.makeCell(y, x))),
    );
    this.describe();
  }

  get isBlank() {
    return this.rows.flat().every((text) => !text.trim());
  }

  describe() {
    const texts = this.rows.flat();
    const sum = texts.reduce((total, text) => total + weightOf(text), 0);
    const hasSum = Number.isFinite(sum) && !this.isBlank;
    this.sum.textContent = hasSum ? `sum ${Number(sum.toFixed(6))}` : "";
    this.cells.style.setProperty("--digits", `${Math.max(...texts.map(({ length }) => length))}`);
  }

  /** NaN goes to the daemon, whose refusal names the cell. */
  report() {
    this.describe();
    this.change(this.isBlank ? "" : this.rows.map((row) => row.map(weightOf).join(",")).join("/"));
  }

  /** @param {string[][]} block */
  replace(block) {
    this.edited = block;
    this.fill(block.length, block[0].length, (y, x) => block[y][x]);
    this.focus(0, 0);
  }

  /**
   * @param {number} y
   * @param {number} x
   */
  makeCell(y, x) {
    const label = `row ${y + 1}, column ${x + 1}`;
    const cell = make("input", { type: "text", value: this.rows[y][x], "aria-label": label });
    const tint = () => {
      const weight = weightOf(cell.value);
      cell.className = weight > 0 ? "positive" : weight < 0 ? "negative" : "";
      cell.setAttribute("aria-invalid", `${!Number.isFinite(weight)}`);
    };
    tint();
    cell.onfocus = () => cell.select();
    cell.oninput = () => {
      this.rows[y][x] = cell.value;
      this.edited = this.rows;
      tint();
      this.report();
    };
    cell.onkeydown = (event) => {
      const [down, right] = ARROWS[event.key] ?? [0, 0];
      const atSide =
        right < 0 ? cell.selectionStart === 0 : cell.selectionEnd === cell.value.length;
      if (event.shiftKey || !(down || (right && atSide))) return;
      event.preventDefault();
      this.focus(y + down, x + right);
    };
    return cell;
  }

  /**
   * @param {number} y
   * @param {number} x
   */
  focus(y, x) {
    if (this.rows[y]?.[x] !== undefined)
      this.cells.querySelectorAll("input")[y * this.rows[0].length + x].focus();
  }

  /**
   * A block replaces the grid; one number is left to the field that has the focus.
   * @param {ClipboardEvent} event
   */
  paste(event) {
    try {
      const block = readBlock(event.clipboardData?.getData("text") ?? "");
      if (block.flat().length === 1 && event.target instanceof HTMLInputElement) return;
      if (Math.max(block.length, block[0].length) > GRID_MAX_SIDE)
        throw new Error(`the grid holds up to ${GRID_MAX_SIDE} a side`);
      this.replace(block);
    } catch (error) {
      this.sum.textContent = `Not pasted: ${/** @type {Error} */ (error).message}.`;
      this.sum.scrollIntoView({ block: "nearest" });
    }
    event.preventDefault();
  }
}

/**
 * Gives pasted numbers to the grid that has the focus, or else to that of its step, or else to the
 * last one. Returns whether there was a grid to take them.
 * @param {ClipboardEvent} event
 */
export function pasteIntoKernel(event) {
  const text = event.clipboardData?.getData("text") ?? "";
  const focus = event.target instanceof Element ? event.target : document.body;
  const isNumeric = /\d/.test(text) && LIKE_CELLS.test(text);
  const nearest =
    focus.closest(".step")?.querySelector(".kernel") ??
    [...document.querySelectorAll(".kernel")].at(-1);
  const isTyping = focus.matches("input[type=text], textarea") && !text.includes("\t");
  const field = focus.closest(".kernel") ?? (isNumeric && !isTyping ? nearest : null);
  if (!field || !text || focus.matches("textarea")) return false;
  grids.get(field)?.paste(event);
  return true;
}

/**
 * @param {Argument} argument
 * @param {string} text in the query form
 * @param {(text: string) => void} change
 */
export function makeKernelField({ name, required }, text, change) {
  const grid = new KernelGrid(text, change);
  const clear = make("button", {}, "Clear");
  clear.hidden = required;
  clear.onclick = () => grid.replace([[""]]);
  const field = make(
    "fieldset",
    { class: "kernel", name },
    make("legend", {}, name),
    make("div", { class: "row" }, grid.height, "×", grid.width, clear, grid.sum),
    grid.cells,
  );
  grids.set(field, grid);
  return field;
}
