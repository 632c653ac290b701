// The ways of giving an image: choosing, dropping, pasting, or taking a sample.
import { byId } from "./dom.js";
import { drawChart, drawLandscape, makeSample } from "./samples.js";

/**
 * Calls `take` with a sample at once, and then with each image that the user gives.
 * @param {(image: File) => void} take
 */
export function watchSources(take) {
  const picker = byId("file", "input");
  /** @param {FileList | null | undefined} files */
  const takeFirst = (files) => {
    if (files?.length) take(files[0]);
  };
  byId("choose").onclick = () => picker.click();
  picker.onchange = () => {
    takeFirst(picker.files);
    picker.value = ""; // or choosing the same file again would go unnoticed
  };

  document.addEventListener("paste", ({ target, clipboardData }) => {
    // Spreadsheets copy a picture of the cells along with their text.
    const isTyping = target instanceof HTMLInputElement && clipboardData?.getData("text");
    if (!isTyping) takeFirst(clipboardData?.files);
  });
  document.addEventListener("dragover", (event) => {
    if (!event.dataTransfer?.types.includes("Files")) return;
    event.preventDefault();
    document.body.classList.add("dropping");
  });
  document.addEventListener("dragleave", () => document.body.classList.remove("dropping"));
  document.addEventListener("drop", (event) => {
    document.body.classList.remove("dropping");
    if (event.dataTransfer?.files.length) event.preventDefault();
    takeFirst(event.dataTransfer?.files);
  });

  byId("landscape").onclick = () => take(makeSample(drawLandscape, "landscape.jpg", "image/jpeg"));
  byId("chart").onclick = () => take(makeSample(drawChart, "chart.png", "image/png"));
  byId("landscape").click();
}
