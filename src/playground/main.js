// Connects to the daemon, and runs the pipeline whenever it or the image changes.
import { readAddress, writeAddress } from "./address.js";
import { blameField, markField } from "./blame.js";
import { clearSide, setUpComparison, showSide } from "./compare.js";
import { copyCurl, showCurl } from "./curl.js";
import { ask, askJson, useToken } from "./daemon.js";
import { byId, make, offerDownload } from "./dom.js";
import { showDropped } from "./dropped.js";
import { chosenMeasures, clearMeasures, offerMeasures, showMeasures } from "./measures.js";
import { infoMessage, processMessage } from "./messages.js";
import { OutputForm } from "./output.js";
import { setUpPoints } from "./point.js";
import { previewAsPng, previewInput, previewResult, shapeIn } from "./preview.js";
import { cancelRetry, clearProblem, showProblem } from "./problem.js";
import { findNamed } from "./query.js";
import { showReadingKeys } from "./reading.js";
import { checkSeconds } from "./seconds.js";
import { watchSources } from "./source.js";
import { StepList } from "./steps.js";
import { showTiming } from "./timing.js";
/** @import { Catalogue, Info, Status } from "./daemon.js" */
/** @import { Pipeline, Values } from "./query.js" */

/** Typing and dragging pause for this long before a request goes out. */
const SETTLE_MILLISECONDS = 120;
const MOST_LEFT_OUT_SHOWN = 5;

/** @type {Catalogue} */
let catalogue;
/** @type {StepList} */
let stepList;
/** @type {OutputForm} */
let outputForm;
/** @type {{file: File, reading: Values, info?: Info, shownWith?: string}} */
let input;
let latestRun = new AbortController();

/** The result's format if the pipeline names none. */
function usualFormat() {
  const { info, reading } = input;
  const format = info && findNamed(catalogue.formats, info.format);
  return info && info.frames > 1 && !reading.page ? format?.result_of_frames : format?.result;
}

/** @param {string} format */
function resultName(format) {
  const extension = format.replace("jpeg", "jpg").replace(/\W/g, "");
  return `${input.file.name.replace(/\.[^.]*$/, "")}-out${extension && "."}${extension}`;
}

/**
 * @param {File} result
 * @param {string[]} measures
 */
function measuringMessages(result, measures) {
  return measures.length ? [input.file, result].map((file) => infoMessage(file, measures)) : [];
}

/**
 * Brings the output keys and the curl card up to date, and returns what is to be sent.
 * @param {string} [repliedFormat] which only the reply tells under format=auto
 * @returns {Pipeline}
 */
function showRequest(repliedFormat) {
  const output = { ...outputForm.narrow(usualFormat()), ...input.reading };
  const pipeline = { steps: stepList.steps, output };
  const name = resultName(repliedFormat ?? output.format ?? usualFormat() ?? "");
  const measuring = measuringMessages(new File([], name), chosenMeasures());
  showCurl(processMessage(input.file, pipeline), name, measuring);
  return pipeline;
}

function showAddress() {
  const pipeline = { steps: stepList.steps, output: outputForm.values };
  history.replaceState(null, "", writeAddress(pipeline, chosenMeasures()));
}

/** @param {AbortSignal} signal */
async function readHeader(signal) {
  /** @type {Info} */
  const info = await askJson(infoMessage(input.file), signal);
  input.info = info;
  input.reading = showReadingKeys(catalogue.output, info.frames, runSoon);
  return info;
}

/**
 * @param {Info} info
 * @param {AbortSignal} signal
 */
async function showInput(info, signal) {
  const { file, reading } = input;
  if (input.shownWith === JSON.stringify(reading)) return;
  const preview = await previewInput(file, info, reading, signal);
  signal.throwIfAborted();
  const paged = findNamed(catalogue.formats, info.format)?.has_pages ?? false;
  showSide("before", preview, { ...info, name: file.name, paged, bytes: file.size });
  input.shownWith = JSON.stringify(reading);
}

/**
 * @param {Pipeline} pipeline
 * @param {AbortSignal} signal
 */
async function showResult(pipeline, signal) {
  const start = performance.now();
  const { headers, body } = await ask(processMessage(input.file, pipeline), signal);
  const roundTrip = performance.now() - start;
  const format = body.type.match(/^image\/(\w+)/)?.[1] ?? pipeline.output.format;
  const result = new File([body], resultName(format), { type: body.type });
  const preview = await previewResult(result, input.file, pipeline, signal);
  signal.throwIfAborted();

  const paged = findNamed(catalogue.formats, format)?.has_pages ?? false;
  const facts = { ...shapeIn(headers), name: format.toUpperCase(), paged, bytes: result.size };
  showSide("after", preview, facts);
  showDropped(headers.get("Image-Dropped"));
  showTiming(headers.get("Server-Timing") ?? "", roundTrip);
  showRequest(format);
  return result;
}

/**
 * The link holds a result only while that is what the controls describe.
 * @param {"working" | File | null} outcome
 */
function showOutcome(outcome) {
  const link = byId("download", "a");
  const isWorking = outcome === "working";
  URL.revokeObjectURL(link.href);
  link.removeAttribute("href");
  if (outcome instanceof File) offerDownload(link, outcome, outcome.name);
  link.ariaDisabled = `${!link.href}`;
  link.textContent = isWorking ? "Working…" : "Download result";
  byId("result").ariaBusy = `${isWorking}`;
  if (!isWorking) byId("result").classList.toggle("empty", !outcome);
}

/** @param {AbortSignal} signal */
async function run(signal) {
  if (signal.aborted) return;
  let pipeline = showRequest();
  let result = null;
  try {
    showAddress();
    const info = input.info ?? (await readHeader(signal));
    pipeline = showRequest();
    await showInput(info, signal);
    checkSeconds();
    const made = await showResult(pipeline, signal);
    const measures = chosenMeasures();
    await showMeasures(measures, measuringMessages(made, measures), signal);
    result = made;
    clearProblem();
    markField(null);
  } catch (error) {
    if (signal.aborted) return;
    clearSide("after");
    clearMeasures();
    showProblem(error, runSoon);
    await blameField(error, input.file, pipeline, signal);
  }
  if (!signal.aborted) showOutcome(result);
}

function runSoon() {
  latestRun.abort();
  latestRun = new AbortController();
  cancelRetry();
  showOutcome("working");
  showRequest();
  setTimeout(run, SETTLE_MILLISECONDS, latestRun.signal);
}

/** @param {File} file */
function takeImage(file) {
  input = { file, reading: showReadingKeys(catalogue.output, 1, runSoon) };
  clearSide("before");
  clearSide("after");
  clearMeasures();
  showDropped(null);
  runSoon();
}

function takeAddress() {
  const { steps, output, measures, leftOut } = readAddress(location.hash, catalogue);
  if (location.hash) stepList.steps = steps;
  outputForm.load(output);
  offerMeasures(measures, runSoon);
  const rest = leftOut.splice(MOST_LEFT_OUT_SHOWN).length;
  const lines = leftOut.map((reason) => `Left out of the address: ${reason}`);
  if (rest) lines.push(`So were ${rest} more.`);
  byId("left-out").replaceChildren(...lines.map((line) => make("p", {}, line)));
}

/** Runs again after each new token. The pipeline outlives that. */
async function connect() {
  try {
    /** @type {Status} */
    const { version, backend, devices } = await askJson({ target: "v1/status" });
    catalogue ??= await askJson({ target: "v1/ops" });
    const names = backend === "cpu" ? "the CPU" : devices.map(({ name }) => name).join(", ");
    byId("backend").textContent = `Version ${version}, on ${names}`;
  } catch (error) {
    return showProblem(error, connect);
  }
  clearProblem();
  byId("sign-in").hidden = true;
  byId("workbench").hidden = false;
  if (stepList) return runSoon();
  stepList = new StepList(catalogue.ops, runSoon);
  outputForm = new OutputForm(catalogue, runSoon);
  takeAddress();
  watchSources(takeImage);
  addEventListener("hashchange", () => {
    takeAddress();
    runSoon();
  });
}

byId("sign-in").onsubmit = (event) => {
  event.preventDefault();
  useToken(byId("token", "input").value);
  connect();
};
byId("copy").onclick = copyCurl;
setUpComparison();
setUpPoints((step, signal) =>
  previewAsPng(input.file, { steps: stepList.steps.slice(0, step), output: input.reading }, signal),
);
connect();
