// Requests to the daemon that served the page.

/**
 * @typedef {object} Argument as /v1/ops describes it
 * @property {string} name
 * @property {"number" | "integer" | "boolean" | "keyword" | "color" | "kernel" | "numbers" | "image" | "point" | "text"} type
 * @property {"image" | "point"} [or] what a keyword may be instead
 * @property {string} summary
 * @property {string} takes
 * @property {boolean} required
 * @property {string | number | boolean} [default]
 * @property {number} [minimum]
 * @property {number} [maximum]
 * @property {string[]} [keywords]
 * @property {string[]} [applies_to] of an output key: the values of `format` that heed it
 * @property {Record<string, string[]>} [keywords_apply_to] the same for each keyword, if they differ
 *
 * @typedef {{name: string, summary: string, example?: string, args: Argument[]}} Operation
 * @typedef {{name: string, alias?: string, has_pages: boolean, result: string, result_of_frames?: string}} Format
 * @typedef {{ops: Operation[], output: Argument[], formats: Format[]}} Catalogue
 * @typedef {{version: string, backend: string, devices: {name: string}[]}} Status
 * @typedef {{format: string, width: number, height: number, orientation: number, frames: number, depth: number}} Info
 *
 * @typedef {object} Message a request, from which both the fetch and the curl line are made
 * @property {string} target
 * @property {File} [image]
 * @property {Map<string, File>} [seconds] second images by name, which make the body a form
 * @property {string} [accept]
 */

/** A request may take long, but a daemon that runs answers /healthz well within this. */
const SILENCE_SECONDS = 10;
const PULSE_MILLISECONDS = 2000;

/** The daemon is not there, or does not answer. */
export class Outage extends Error {}

/** @param {Argument} argument */
export function kindOf({ type, or }) {
  return or ?? type;
}

export class Refusal extends Error {
  /**
   * @param {number} status
   * @param {{title: string, detail: string, code?: string}} problem
   */
  constructor(status, { title, detail, code = "" }) {
    super(`${title} (${status}): ${detail}`);
    this.status = status;
    this.detail = detail;
    this.code = code;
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

/**
 * The parts of the form; none if the image is the whole body.
 * @param {Message} message
 * @returns {[name: string, file: File][]}
 */
export function partsOf({ image, seconds }) {
  if (!image || !seconds?.size) return [];
  let name = "image";
  while ([...seconds.keys()].some((second) => second.toLowerCase() === name)) name += "_";
  return [[name, image], ...seconds];
}

/** @param {Message} message */
function bodyOf(message) {
  const form = new FormData();
  for (const [name, file] of partsOf(message)) form.append(name, file);
  return message.seconds?.size ? form : message.image;
}

/**
 * @param {Response} reply
 * @param {Blob} body
 */
async function refusalIn({ status, statusText }, body) {
  if (body.type.startsWith("application/problem+json"))
    return new Refusal(status, JSON.parse(await body.text()));
  return new Refusal(status, { title: statusText || "Error", detail: "no reason was given" });
}

/**
 * Ends a request once the daemon gives no sign of life.
 * @param {AbortController} request
 */
async function watchPulse(request) {
  for (;;) {
    await new Promise((resolve) => setTimeout(resolve, PULSE_MILLISECONDS));
    if (request.signal.aborted) return;
    const signal = AbortSignal.timeout(1000 * SILENCE_SECONDS);
    await fetch(urlOf("healthz"), { cache: "no-store", signal }).catch(() => {});
    if (signal.aborted)
      request.abort(new Outage(`prismd has not answered for ${SILENCE_SECONDS} seconds.`));
  }
}

/**
 * fetch fails alike for a daemon that is gone and for a file that has changed on the disk.
 * @param {Message} message
 */
async function explainFailure({ image, seconds }) {
  for (const file of image ? [image, ...(seconds?.values() ?? [])] : []) {
    try {
      await file.slice(0, 1).arrayBuffer();
    } catch {
      return new Error(`${file.name} has been changed or removed. Choose it again.`);
    }
  }
  return new Outage("The request did not reach prismd. Check that it is running.");
}

/**
 * Throws a Refusal unless the daemon answers with success.
 * @param {Message} message
 * @param {AbortSignal} [signal]
 * @param {string} [method]
 */
export async function ask(message, signal, method = message.image ? "POST" : "GET") {
  const headers = new Headers(message.accept ? { Accept: message.accept } : {});
  if (hasToken()) headers.set("Authorization", `Bearer ${bearerToken}`);
  const request = new AbortController();
  const either = AbortSignal.any(signal ? [signal, request.signal] : [request.signal]);
  watchPulse(request);
  let reply, body;
  try {
    const options = { method, headers, body: bodyOf(message), signal: either };
    reply = await fetch(urlOf(message.target), options);
    body = await reply.blob();
  } catch {
    throw either.aborted ? either.reason : await explainFailure(message);
  } finally {
    request.abort();
  }
  signal?.throwIfAborted();
  if (!reply.ok) throw await refusalIn(reply, body);
  return { headers: reply.headers, body };
}

/**
 * @param {Message} message
 * @param {AbortSignal} [signal]
 */
export async function askJson(message, signal) {
  const document = JSON.parse(await (await ask(message, signal)).body.text());
  signal?.throwIfAborted();
  return document;
}
