// The ways of giving an image: choosing, dropping, pasting, or taking a sample.
import { byId, watchPicker } from "./dom.js";
import { pasteIntoKernel } from "./kernel.js";
import { sampleFile } from "./samples.js";

/**
 * Calls `take` with a sample at once, and then with each image that the user gives.
 * @param {(image: File) => void} take
 */
export function watchSources(take) {
  /** @param {FileList | null | undefined} files */
  const takeFirst = (files) => {
    if (files?.length) take(files[0]);
  };
  watchPicker(byId("choose"), byId("file", "input"), take);

  document.addEventListener("paste", (event) => {
    const { target, clipboardData } = event;
    // Spreadsheets copy a picture of the cells along with their text.
    if (pasteIntoKernel(event)) return;
    const isField = target instanceof HTMLInputElement || target instanceof HTMLTextAreaElement;
    if (!isField || !clipboardData?.getData("text")) takeFirst(clipboardData?.files);
  });
  document.addEventListener("dragover", (event) => {
    if (!event.dataTransfer?.types.includes("Files")) return;
    event.preventDefault();
    document.body.classList.add("dropping");
  });
  document.addEventListener("dragleave", () => document.body.classList.remove("dropping"));
  document.addEventListener("drop", (event) => {
    document.body.classList.remove("dropping");
    if (event.defaultPrevented) return; // the field of a second image has taken it
    if (event.dataTransfer?.files.length) event.preventDefault();
    takeFirst(event.dataTransfer?.files);
  });

  byId("landscape").onclick = () => take(sampleFile("landscape"));
  byId("chart").onclick = () => take(sampleFile("chart"));
  byId("landscape").click();
}
