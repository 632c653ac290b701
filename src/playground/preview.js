// Pictures that the browser can show. Where it cannot read a format, the daemon makes a PNG.
import { ask } from "./daemon.js";
import { processTarget } from "./query.js";
/** @import { Info } from "./daemon.js" */
/** @import { Pipeline, Values } from "./query.js" */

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
 * The output keys that choose what is read of the input.
 * @param {Values} output
 * @returns {Values}
 */
export function readingKeys({ page, channel, partial }) {
  return { page, channel, partial };
}

/**
 * It shows one frame, since a PNG cannot hold pages.
 * @param {Blob} image
 * @param {Pipeline} pipeline
 * @param {AbortSignal} signal
 * @returns {Promise<Preview>}
 */
async function previewAsPng(image, { steps, output }, signal) {
  const page = output.page || "0";
  const target = processTarget({ steps, output: { ...output, page, format: "png" } });
  return { picture: await (await ask(target, image, signal)).blob(), converted: true };
}

/**
 * @param {Blob} image
 * @param {Info} info
 * @param {Values} reading
 * @param {AbortSignal} signal
 * @returns {Promise<Preview>}
 */
export async function previewInput(image, info, reading, signal) {
  // Browsers cannot show one chosen frame, and only in JPEG do all of them turn an image upright.
  const isWhole = info.frames === 1 || !reading.page;
  const isPlain = isWhole && (info.orientation === 1 || info.format === "jpeg");
  if (isPlain && (await browserReads(image))) return { picture: image, converted: false };
  return previewAsPng(image, { steps: [], output: reading }, signal);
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
    const { channels, background, colorspace } = output;
    return previewAsPng(
      input,
      { steps, output: { ...readingKeys(output), channels, background, colorspace } },
      signal,
    );
  }
  if (await browserReads(result)) return { picture: result, converted: false };
  return previewAsPng(result, { steps: [], output: {} }, signal);
}
