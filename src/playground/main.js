// Connects to the daemon, and runs the pipeline whenever it or the image changes.
import { clearSide, setUpComparison, showSide } from "./compare.js";
import { copyCurl, showCurl } from "./curl.js";
import { Refusal, ask, hasToken, useToken } from "./daemon.js";
import { byId, offerDownload } from "./dom.js";
import { showDropped } from "./dropped.js";
import { previewInput, previewResult, readingKeys } from "./preview.js";
import { processTarget } from "./query.js";
import { watchSources } from "./source.js";
import { Editor } from "./steps.js";
import { showTiming } from "./timing.js";
/** @import { Catalogue, Info, Status } from "./daemon.js" */
/** @import { Pipeline, Values } from "./query.js" */

/** Typing and dragging pause for this long before a request goes out. */
const SETTLE_MILLISECONDS = 120;

/** @type {Editor} */
let editor;
/** @type {{file: File, shownWith?: string}} */
let input;
/** Stands in for the default format until the reply names it. */
let latestFormat = "jpeg";
let latestRun = new AbortController();

/** @param {unknown} error */
function showProblem(error) {
  const needsToken = error instanceof Refusal && error.status === 401;
  if (needsToken) {
    byId("sign-in").hidden = false;
    byId("token").focus();
  }
  byId("problem").textContent = error instanceof Error ? error.message : `${error}`;
  byId("problem").hidden = needsToken && !hasToken();
}

/** @param {string} format */
function resultName(format) {
  return `${input.file.name.replace(/\.[^.]*$/, "")}-out.${format.replace("jpeg", "jpg")}`;
}

/**
 * @param {Values} reading
 * @param {AbortSignal} signal
 */
async function showInput(reading, signal) {
  const { file } = input;
  /** @type {Info} */
  const info = await (await ask("v1/info", file, signal)).json();
  const preview = await previewInput(file, info, reading, signal);
  signal.throwIfAborted();
  showSide("before", preview, { ...info, name: file.name, bytes: file.size });
  input.shownWith = JSON.stringify(reading);
}

/**
 * @param {Pipeline} pipeline
 * @param {AbortSignal} signal
 */
async function showResult(pipeline, signal) {
  const { file } = input;
  const target = processTarget(pipeline);
  const start = performance.now();
  const reply = await ask(target, file, signal);
  const result = await reply.blob();
  const roundTrip = performance.now() - start;
  const preview = await previewResult(result, file, pipeline, signal);
  signal.throwIfAborted();

  const format = result.type.match(/^image\/(\w+)/)?.[1] ?? pipeline.output.format;
  const [width, height, frames] = ["Width", "Height", "Frames"].map((fact) =>
    Number(reply.headers.get(`Image-${fact}`)),
  );
  const name = format.toUpperCase();
  showSide("after", preview, { name, width, height, frames, bytes: result.size });
  showDropped(reply.headers.get("Image-Dropped"));
  latestFormat = format;
  showTiming(reply.headers.get("Server-Timing") ?? "", roundTrip);
  showCurl(target, file.name, resultName(format));
  offerDownload(byId("download", "a"), result, resultName(format));
}

/** @param {AbortSignal} signal */
async function run(signal) {
  if (signal.aborted) return;
  const { pipeline } = editor;
  const { format } = pipeline.output;
  const reading = readingKeys(pipeline.output);
  showCurl(processTarget(pipeline), input.file.name, resultName(format || latestFormat));
  let succeeded = false;
  try {
    if (input.shownWith !== JSON.stringify(reading)) await showInput(reading, signal);
    await showResult(pipeline, signal);
    succeeded = true;
    byId("problem").hidden = true;
  } catch (error) {
    if (signal.aborted) return;
    clearSide("after");
    showProblem(error);
  }
  byId("result").classList.toggle("empty", !succeeded);
  byId("result").setAttribute("aria-busy", "false");
}

function runSoon() {
  latestRun.abort();
  latestRun = new AbortController();
  byId("result").setAttribute("aria-busy", "true");
  setTimeout(run, SETTLE_MILLISECONDS, latestRun.signal);
}

/** @param {File} file */
function takeImage(file) {
  input = { file };
  clearSide("before");
  clearSide("after");
  showDropped(null);
  offerDownload(byId("save-input", "a"), file, file.name);
  byId("save-input").textContent = file.name;
  runSoon();
}

/** Runs again after each new token. The pipeline outlives that. */
async function connect() {
  /** @type {Status} */
  const { version, backend, devices } = await (await ask("v1/status")).json();
  /** @type {Catalogue} */
  const catalogue = await (await ask("v1/ops")).json();
  const names = backend === "cpu" ? "the CPU" : devices.map(({ name }) => name).join(", ");
  byId("backend").textContent = `Version ${version}, on ${names}`;
  byId("sign-in").hidden = byId("problem").hidden = true;
  byId("workbench").hidden = false;
  if (editor) return runSoon();
  editor = new Editor(catalogue, runSoon);
  watchSources(takeImage);
}

byId("sign-in").onsubmit = (event) => {
  event.preventDefault();
  useToken(byId("token", "input").value);
  connect().catch(showProblem);
};
byId("copy").onclick = copyCurl;
setUpComparison();
connect().catch(showProblem);
