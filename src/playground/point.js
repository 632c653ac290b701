// A focal point for `gravity`, picked on the picture as it is when it reaches the step.
import { byId, make, selectValue } from "./dom.js";
/** @import { Preview } from "./preview.js" */

/** @type {(step: number, signal: AbortSignal) => Promise<Preview>} */
let previewBeforeStep;

/** @returns {HTMLInputElement[]} */
function pointBoxes() {
  return [byId("point-x", "input"), byId("point-y", "input")];
}

/** @param {number[]} [shares] of the width and the height; if left out, as they are typed */
function showPoint(shares) {
  pointBoxes().forEach((box, axis) => {
    if (shares) box.value = `${Number(Math.min(Math.max(shares[axis], 0), 1).toFixed(3))}`;
    byId("point-mark").style[axis ? "top" : "left"] = `${100 * box.valueAsNumber}%`;
  });
}

/**
 * @param {HTMLSelectElement} select
 * @param {(text: string) => void} change
 */
async function pickPoint(select, change) {
  const dialog = byId("point", "dialog");
  const picture = byId("point-picture", "img");
  const open = new AbortController();
  const given = select.value.split(",").map(Number);
  showPoint(given.length === 2 && given.every(Number.isFinite) ? given : [0.5, 0.5]);
  byId("point-form").onsubmit = (event) => {
    event.preventDefault();
    selectValue(select, `${pointBoxes().map((box) => box.valueAsNumber)}`);
    change(select.value);
    dialog.close();
  };
  dialog.onclose = () => open.abort();
  byId("point-frame").hidden = true;
  byId("point-note").textContent = "Working…";
  dialog.showModal();
  pointBoxes()[0].select();
  try {
    const step = [...byId("steps").children].findIndex((item) => item.contains(select));
    const preview = await previewBeforeStep(step, open.signal);
    URL.revokeObjectURL(picture.src);
    picture.src = URL.createObjectURL(preview.picture);
    await picture.decode();
    byId("point-frame").hidden = false;
    byId("point-note").textContent = "Click a point of the image that this step receives.";
  } catch (error) {
    if (!open.signal.aborted) byId("point-note").textContent = /** @type {Error} */ (error).message;
  }
}

/**
 * @param {HTMLSelectElement} select which gains the point as an option
 * @param {(text: string) => void} change
 */
export function makePointButton(select, change) {
  const button = make("button", { class: "pick", title: "Pick a focal point" }, "Point…");
  button.onclick = () => pickPoint(select, change);
  return button;
}

/** @param {typeof previewBeforeStep} preview */
export function setUpPoints(preview) {
  previewBeforeStep = preview;
  const picture = byId("point-picture", "img");
  picture.onclick = ({ offsetX, offsetY }) => {
    showPoint([offsetX / picture.clientWidth, offsetY / picture.clientHeight]);
    byId("point-form", "form").requestSubmit();
  };
  byId("point-form").oninput = () => showPoint();
  byId("point-cancel").onclick = () => byId("point", "dialog").close();
}
