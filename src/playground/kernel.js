// A grid for editing a kernel or a matrix.
import { make } from "./dom.js";
import { tidyNumber } from "./query.js";

/** The daemon takes larger ones, but their grids would be no use to edit. */
const GRID_MAX_SIDE = 31;

/** @type {Record<string, [down: number, right: number]>} */
const ARROWS = { ArrowUp: [-1, 0], ArrowDown: [1, 0], ArrowLeft: [0, -1], ArrowRight: [0, 1] };

/**
 * Takes fractions too. NaN goes to the daemon, whose refusal names the cell.
 * @param {string} text
 */
function weightOf(text) {
  const [top, bottom = 1, ...rest] = text.split("/").map((part) => Number(tidyNumber(part)));
  return rest.length ? NaN : top / bottom;
}

/**
 * Rows as a spreadsheet, NumPy, JSON or MATLAB writes them.
 * @param {string} text
 */
function readBlock(text) {
  const separator = text.includes("\t") ? "\t" : /[\s,]+/;
  return text
    .split(/[\r\n;\]]/)
    .map((line) => line.replace(/^[ ,]+|[ ,]+$/g, "").replace(/^\[+ */, ""))
    .filter((line) => line.trim())
    .map((line) => line.split(separator));
}

class KernelGrid {
  /**
   * @param {string} text in the query form
   * @param {(text: string) => void} change
   */
  constructor(text, change) {
    this.rows = text.split("/").map((row) => row.split(","));
    this.change = change;
    this.cells = make("div", { class: "cells" });
    this.sum = make("span", { class: "note" });
    this.height = this.makeSide("rows");
    this.width = this.makeSide("columns");
    this.draw();
  }

  /** @param {string} name */
  makeSide(name) {
    const limits = { min: "1", max: `${GRID_MAX_SIDE}`, required: "" };
    const side = make("input", { type: "number", name, "aria-label": name, ...limits });
    side.onchange = () => {
      if (this.height.reportValidity() && this.width.reportValidity()) this.resize();
    };
    return side;
  }

  /** Keeps the weight that lies on the pixel where it is. */
  resize() {
    const [height, width] = [this.height.valueAsNumber, this.width.valueAsNumber];
    const top = (this.rows.length >> 1) - (height >> 1);
    const left = (this.rows[0].length >> 1) - (width >> 1);
    this.fill(height, width, (y, x) => this.rows[top + y]?.[left + x]);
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
    this.showSum();
  }

  showSum() {
    const sum = this.rows.flat().reduce((total, text) => total + weightOf(text), 0);
    this.sum.textContent = Number.isFinite(sum) ? `sum ${Number(sum.toFixed(6))}` : "";
  }

  report() {
    this.showSum();
    this.change(this.rows.map((row) => row.map(weightOf).join(",")).join("/"));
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
    cell.onpaste = (event) => this.paste(event);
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
   * A block replaces the grid; one number is left to the cell.
   * @param {ClipboardEvent} event
   */
  paste(event) {
    const text = event.clipboardData?.getData("text") ?? "";
    const block = readBlock(text);
    if (!block.length || Number.isFinite(weightOf(text))) return;
    event.preventDefault();
    const [height, width] = [block.length, block[0].length];
    if (block.some((row) => row.length !== width)) {
      this.sum.textContent = "Not pasted: the rows differ in length.";
    } else if (Math.max(height, width) > GRID_MAX_SIDE) {
      this.sum.textContent = `Not pasted: the grid holds up to ${GRID_MAX_SIDE} a side.`;
    } else {
      this.fill(height, width, (y, x) => block[y][x]);
      this.focus(0, 0);
    }
  }
}

/**
 * @param {string} name
 * @param {string} text in the query form
 * @param {(text: string) => void} change
 */
export function makeKernelField(name, text, change) {
  const grid = new KernelGrid(text, change);
  grid.sum.setAttribute("role", "status");
  return make(
    "fieldset",
    { class: "kernel" },
    make("legend", {}, name),
    make("div", { class: "row" }, grid.height, "×", grid.width, grid.sum),
    grid.cells,
  );
}
