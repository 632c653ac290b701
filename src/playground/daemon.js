// Requests to the daemon that served the page.

/**
 * @typedef {object} Argument as /v1/ops describes it
 * @property {string} name
 * @property {"number" | "integer" | "boolean" | "keyword" | "color" | "kernel" | "numbers" | "image"} type
 * @property {string} summary
 * @property {string} takes
 * @property {boolean} required
 * @property {string | number | boolean} [default]
 * @property {number} [minimum]
 * @property {number} [maximum]
 * @property {string[]} [keywords]
 *
 * @typedef {{name: string, summary: string, example?: string, args: Argument[]}} Operation
 * @typedef {{ops: Operation[], output: Argument[]}} Catalogue
 * @typedef {{version: string, backend: string, devices: {name: string}[]}} Status
 * @typedef {{format: string, width: number, height: number, orientation: number, frames: number}} Info
 */

export class Refusal extends Error {
  /**
   * @param {number} status
   * @param {string} message
   */
  constructor(status, message) {
    super(message);
    this.status = status;
  }
}

let bearerToken = "";

/** @param {string} text as someone pasted it */
export function useToken(text) {
  bearerToken = text.trim().replace(/^(Authorization: *)?Bearer +/i, "");
}

export function hasToken() {
  return bearerToken !== "";
}

/**
 * Relative to the page, which a proxy may serve under a prefix.
 * @param {string} target
 */
export function urlOf(target) {
  return new URL(target, location.origin + location.pathname).href;
}

/** @param {Response} reply */
async function refusalIn(reply) {
  if (!reply.headers.get("Content-Type")?.startsWith("application/problem+json"))
    return new Refusal(reply.status, `The server answered ${reply.status} ${reply.statusText}`);
  const problem = await reply.json();
  return new Refusal(reply.status, `${problem.title} (${reply.status}): ${problem.detail}`);
}

/**
 * Posts the image if there is one. Throws a Refusal unless the daemon answers with success.
 * @param {string} target
 * @param {Blob} [image]
 * @param {AbortSignal} [signal]
 */
export async function ask(target, image, signal) {
  const reply = await fetch(urlOf(target), {
    method: image ? "POST" : "GET",
    headers: hasToken() ? { Authorization: `Bearer ${bearerToken}` } : {},
    body: image,
    signal,
  }).catch((cause) => {
    const advice = image ? "is running, and that the file can still be read" : "is running";
    throw new Error(`The request did not reach prismd. Check that it ${advice}.`, { cause });
  });
  if (!reply.ok) throw await refusalIn(reply);
  return reply;
}
