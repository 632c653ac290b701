// Pictures that the browser can show. Where it cannot read a format, the daemon makes a PNG.
import { Refusal, ask } from "./daemon.js";
import { processMessage } from "./messages.js";
/** @import { Info } from "./daemon.js" */
/** @import { Pipeline, Step, Values } from "./query.js" */

/**
 * @typedef {object} Preview
 * @property {Blob} picture
 * @property {string} [page] the one that the daemon has made a PNG of, if it has
 * @property {{width: number, height: number}} [size] of that page
 * @property {boolean} [stretched]
 */

/** @type {Step} */
const STRETCH = { operation: { name: "autocontrast", summary: "", args: [] }, values: {} };

/** @param {Blob} image */
async function browserReads(image) {
  try {
    (await createImageBitmap(image)).close();
    return true;
  } catch {
    return false;
  }
}

/** @param {Headers} headers */
export function shapeIn(headers) {
  const [width, height, frames] = ["Width", "Height", "Frames"].map((fact) =>
    Number(headers.get(`Image-${fact}`)),
  );
  return { width, height, frames };
}

/**
 * It shows one frame, since a PNG cannot hold pages.
 * @param {File} image
 * @param {Pipeline} pipeline
 * @param {AbortSignal} signal
 * @returns {Promise<Preview>}
 */
export async function previewAsPng(image, { steps, output }, signal) {
  const page = output.page || "0";
  const message = processMessage(image, { steps, output: { ...output, page, format: "png" } });
  const stretched = steps.includes(STRETCH);
  try {
    const { headers, body } = await ask(message, signal);
    return { picture: body, page, size: shapeIn(headers), stretched };
  } catch (error) {
    // Floats beyond 0 to 1 have no black and white of their own.
    if (stretched || !(error instanceof Refusal) || error.code !== "unencodable") throw error;
    return previewAsPng(image, { steps: [...steps, STRETCH], output }, signal);
  }
}

/**
 * @param {File} image
 * @param {Info} info
 * @param {Values} reading
 * @param {AbortSignal} signal
 * @returns {Promise<Preview>}
 */
export async function previewInput(image, info, reading, signal) {
  // Browsers cannot show one chosen frame, and only in JPEG do all of them turn an image upright.
  const isWhole = !reading.page && !reading.channel;
  const isPlain = isWhole && (info.orientation === 1 || info.format === "jpeg");
  if (isPlain && (await browserReads(image))) return { picture: image };
  return previewAsPng(image, { steps: [], output: reading }, signal);
}

/**
 * @param {File} result
 * @param {File} input
 * @param {Pipeline} pipeline
 * @param {AbortSignal} signal
 * @returns {Promise<Preview>}
 */
export async function previewResult(result, input, { steps, output }, signal) {
  if (output.format === "npy") {
    // A tensor may be normalised and transposed, so the steps run again.
    const { page, channel, partial, channels, background, colorspace } = output;
    const kept = { page, channel, partial, channels, background, colorspace };
    return previewAsPng(input, { steps, output: kept }, signal);
  }
  if (await browserReads(result)) return { picture: result };
  return previewAsPng(result, { steps: [], output: {} }, signal);
}
