// The measures of the input and of the result, side by side.
import { Refusal, askJson } from "./daemon.js";
import { byId, make } from "./dom.js";
/** @import { Message } from "./daemon.js" */

/**
 * @typedef {{color: string, share: number}} Colour
 * @typedef {{value: number} | null} Extreme
 * @typedef {{mean: number | null, std: number | null, min: Extreme, max: Extreme, histogram: number[]}} Statistics
 */

export const MEASURE_NAMES = ["phash", "sharpness", "colors", "blurhash", "thumbhash", "stats"];

/** By the count of channels. */
const CHANNEL_NAMES = ["", "gray", "gray alpha", "red green blue", "red green blue alpha"];

/** @param {number | null | undefined} number */
function formatFigure(number) {
  return typeof number === "number" ? `${Number(number.toPrecision(5))}` : "none";
}

/** @param {Colour} colour */
function makeSwatch({ color, share }) {
  const swatch = make("span", { class: "swatch" });
  swatch.style.background = `#${color}`;
  return make("div", {}, swatch, make("code", {}, color), ` ${Math.round(100 * share)}%`);
}

/**
 * @param {Statistics} statistics
 * @param {number} index
 * @param {Statistics[]} channels
 */
function makeChannel({ mean, std, min, max, histogram }, index, channels) {
  const name = CHANNEL_NAMES[channels.length].split(" ")[index];
  const chart = make("canvas", { width: `${histogram.length}`, height: "64", role: "img" });
  chart.ariaLabel = `Histogram of ${name}`;
  const pen = /** @type {CanvasRenderingContext2D} */ (chart.getContext("2d"));
  pen.fillStyle = { red: "#f0564a", green: "#3fae6a", blue: "#35a7e8" }[name] ?? "#8b8a9e";
  const tallest = Math.max(...histogram);
  histogram.forEach((count, bin) =>
    pen.fillRect(bin, chart.height, 1, -Math.ceil((chart.height * count) / tallest)),
  );
  const [middle, spread, low, high] = [mean, std, min?.value, max?.value].map(formatFigure);
  const figures = `${name}: mean\u00a0${middle}, std\u00a0${spread}, ${low}\u00a0to\u00a0${high}`;
  return make("div", { class: "note" }, chart, figures);
}

/**
 * @param {string} name
 * @param {any} value as /v1/info gives it
 * @returns {(Node | string)[]}
 */
function renderMeasure(name, value) {
  if (name === "colors") return value.map(makeSwatch);
  if (name === "stats") return value.map(makeChannel);
  return [typeof value === "string" ? make("code", {}, value) : formatFigure(value)];
}

/**
 * @param {string[]} chosen
 * @param {() => void} changed
 */
export function offerMeasures(chosen, changed) {
  byId("measure-names").replaceChildren(
    ...MEASURE_NAMES.map((name) => {
      const box = make("input", { type: "checkbox", value: name });
      Object.assign(box, { checked: chosen.includes(name), onchange: changed });
      return make("label", { class: "row" }, box, name);
    }),
  );
}

export function chosenMeasures() {
  const boxes = [...byId("measure-names").querySelectorAll("input")];
  return boxes.filter(({ checked }) => checked).map(({ value }) => value);
}

export function clearMeasures() {
  byId("figures").hidden = true;
}

/**
 * A side that cannot be measured says why, and leaves the result standing.
 * @param {string[]} names
 * @param {Message[]} messages for the input and the result
 * @param {AbortSignal} signal
 */
export async function showMeasures(names, messages, signal) {
  /** @param {unknown} error */
  const keepRefusal = (error) => (error instanceof Refusal ? error : Promise.reject(error));
  const sides = await Promise.all(messages.map((each) => askJson(each, signal).catch(keepRefusal)));
  signal.throwIfAborted();
  const rows = names.map((name, row) => {
    const cells = sides.map((side) =>
      side instanceof Refusal
        ? make("td", { class: "note" }, row ? "" : side.message)
        : make("td", {}, ...renderMeasure(name, side[name])),
    );
    return make("tr", {}, make("th", { scope: "row" }, name), ...cells);
  });
  byId("figure-rows").replaceChildren(...rows);
  byId("figures").hidden = !names.length;
}
