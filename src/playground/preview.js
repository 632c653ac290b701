// Pictures that the browser can show. Where it cannot read a format, the daemon makes a PNG.
import { ask } from "./daemon.js";
import { processTarget } from "./query.js";
/** @import { Info } from "./daemon.js" */
/** @import { Pipeline } from "./query.js" */

/** @typedef {{picture: Blob, converted: boolean}} Preview */

/** @param {Blob} image */
async function browserReads(image) {
  try {
    (await createImageBitmap(image)).close();
    return true;
  } catch {
    return false;
  }
}

/**
 * @param {Blob} image
 * @param {Pipeline} pipeline
 * @param {AbortSignal} signal
 * @returns {Promise<Preview>}
 */
async function previewAsPng(image, { steps, output }, signal) {
  const target = processTarget({ steps, output: { ...output, format: "png" } });
  return { picture: await (await ask(target, image, signal)).blob(), converted: true };
}

/**
 * @param {Blob} image
 * @param {Info} info
 * @param {string} page
 * @param {AbortSignal} signal
 * @returns {Promise<Preview>}
 */
export async function previewInput(image, info, page, signal) {
  // Browsers would play an animation, and only in JPEG do all of them turn an image upright.
  const isPlain = info.frames === 1 && (info.orientation === 1 || info.format === "jpeg");
  if (isPlain && (await browserReads(image))) return { picture: image, converted: false };
  return previewAsPng(image, { steps: [], output: { page: page || "0" } }, signal);
}

/**
 * @param {Blob} result
 * @param {Blob} input
 * @param {Pipeline} pipeline
 * @param {AbortSignal} signal
 * @returns {Promise<Preview>}
 */
export async function previewResult(result, input, { steps, output }, signal) {
  if (output.format === "npy") {
    // The daemon does not read tensors, so it runs the steps again.
    const { page, channels, background, colorspace } = output;
    return previewAsPng(
      input,
      { steps, output: { page, channels, background, colorspace } },
      signal,
    );
  }
  if (await browserReads(result)) return { picture: result, converted: false };
  return previewAsPng(result, { steps: [], output: {} }, signal);
}
