// Finds the field that a refusal is about, and marks it.
import { Refusal, ask } from "./daemon.js";
import { byId } from "./dom.js";
import { processMessage } from "./messages.js";
import { writeQuery } from "./query.js";
import { MissingSecond } from "./seconds.js";
/** @import { Pipeline } from "./query.js" */

/** @type {Record<string, string | undefined>} */
const KEYS_BY_CODE = { no_such_page: "page", no_such_channel: "channel" };

/**
 * A refusal names the operation but not its place, so among equals the daemon is asked again.
 * @param {Refusal} refusal
 * @param {File} image
 * @param {Pipeline} pipeline
 * @param {AbortSignal} signal
 */
async function findRefusedStep({ detail }, image, { steps, output }, signal) {
  const suspects = [...steps.keys()].filter((index) =>
    detail.startsWith(`${steps[index].operation.name}: `),
  );
  if (suspects.length < 2) return suspects[0];
  /** @param {Promise<unknown>} attempt */
  const failsAlike = (attempt) =>
    attempt.then(
      () => false,
      (error) => error instanceof Refusal && error.detail === detail,
    );
  // Most faults show without an image, which is far quicker.
  for (const index of suspects) {
    const target = `v1/pipeline?${writeQuery({ steps: [steps[index]], output: {} })}`;
    if (await failsAlike(ask({ target }, signal, "POST"))) return index;
  }
  for (const index of suspects.slice(0, -1)) {
    const message = processMessage(image, { steps: steps.slice(0, index + 1), output });
    if (await failsAlike(ask(message, signal))) return index;
  }
  return suspects.at(-1);
}

/**
 * @param {Refusal} refusal
 * @param {File} image
 * @param {Pipeline} pipeline
 * @param {AbortSignal} signal
 */
async function findRefusedField(refusal, image, pipeline, signal) {
  const index = await findRefusedStep(refusal, image, pipeline, signal);
  if (index !== undefined) {
    const step = byId("steps").children[index];
    const [, word] = refusal.detail.match(/: (?:the )?(\w+)/) ?? [];
    const isArgument = pipeline.steps[index].operation.args.some(({ name }) => name === word);
    return (isArgument && step.querySelector(`[name="${word}"]`)) || step;
  }
  const [cause] = refusal.detail.split(";");
  const { output } = pipeline;
  const given = cause.match(/\w+/g)?.find((word) => Object.hasOwn(output, word) && output[word]);
  const key = KEYS_BY_CODE[refusal.code] ?? (refusal.code === "damaged_image" ? "" : given);
  return key ? document.querySelector(`:is(#source, #output) [name="${key}"]`) : null;
}

/** @param {Element | null} culprit */
export function markField(culprit) {
  for (const marked of document.querySelectorAll("[aria-errormessage]")) {
    marked.removeAttribute("aria-invalid");
    marked.removeAttribute("aria-errormessage");
  }
  culprit?.setAttribute("aria-invalid", "true");
  culprit?.setAttribute("aria-errormessage", "problem");
  culprit?.closest("details")?.setAttribute("open", "");
}

/**
 * @param {unknown} error
 * @param {File} image
 * @param {Pipeline} pipeline
 * @param {AbortSignal} signal
 */
export async function blameField(error, image, pipeline, signal) {
  const isOfPipeline = error instanceof Refusal && [400, 413, 422].includes(error.status);
  const culprit = isOfPipeline ? await findRefusedField(error, image, pipeline, signal) : null;
  if (!signal.aborted) markField(error instanceof MissingSecond ? error.field : culprit);
}
