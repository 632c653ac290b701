// The requests that the page makes about an image.
import { writeQuery } from "./query.js";
import { secondsOf } from "./seconds.js";
/** @import { Message } from "./daemon.js" */
/** @import { Pipeline } from "./query.js" */

/** As browsers ask for an image. fetch's own header would never get AVIF or WebP. */
const IMAGE_ACCEPT = "image/avif,image/webp,*/*";

/**
 * @param {File} image
 * @param {Pipeline} pipeline
 * @returns {Message}
 */
export function processMessage(image, pipeline) {
  const query = writeQuery(pipeline);
  return {
    target: query ? `v1/process?${query}` : "v1/process",
    image,
    seconds: secondsOf(pipeline.steps),
    accept: pipeline.output.format === "auto" ? IMAGE_ACCEPT : undefined,
  };
}

/**
 * @param {File} image
 * @param {string[]} [measures]
 * @returns {Message}
 */
export function infoMessage(image, measures = []) {
  return { target: measures.length ? `v1/info?measure=${measures}` : "v1/info", image };
}
