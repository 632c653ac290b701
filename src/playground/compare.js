// The pictures before and after, with their captions and the divider between them.
import { byId } from "./dom.js";
/** @import { Preview } from "./preview.js" */

/**
 * @typedef {"before" | "after"} Side
 * @typedef {{name: string, width: number, height: number, frames: number, bytes: number}} Facts
 */

const CAPTIONS = { before: "input-facts", after: "result-facts" };

/** @param {number} bytes */
function formatBytes(bytes) {
  if (bytes < 1e3) return `${bytes}\u00a0bytes`;
  return bytes < 1e6
    ? `${(bytes / 1e3).toFixed(1)}\u00a0kB`
    : `${(bytes / 1e6).toFixed(1)}\u00a0MB`;
}

/** @param {Side} side */
export function clearSide(side) {
  const image = byId(side, "img");
  URL.revokeObjectURL(image.src);
  image.removeAttribute("src");
  byId(CAPTIONS[side]).textContent = "";
}

/**
 * @param {Side} side
 * @param {Preview} preview
 * @param {Facts} facts
 */
export function showSide(side, { picture, converted }, { name, width, height, frames, bytes }) {
  const image = byId(side, "img");
  URL.revokeObjectURL(image.src);
  image.src = URL.createObjectURL(picture);
  const shape = Math.min(Math.max(width / height, 0.6), 2.4);
  if (side === "before") byId("compare").style.setProperty("--shape", `${shape}`);
  const facts = [name, `${width}×${height}`, formatBytes(bytes)];
  if (frames > 1) facts.splice(2, 0, `${frames}\u00a0frames`);
  if (converted) facts.push("shown as PNG");
  byId(CAPTIONS[side]).textContent = facts.join(" · ");
}

export function setUpComparison() {
  const frame = byId("compare");
  const scroller = byId("scroller");
  const split = byId("split", "input");
  const actual = byId("actual", "input");
  split.oninput = () => frame.style.setProperty("--split", split.value);
  scroller.onscroll = () => frame.style.setProperty("--scrolled", `${scroller.scrollLeft}px`);
  actual.onchange = () => {
    frame.classList.toggle("actual", actual.checked);
    scroller.tabIndex = actual.checked ? 0 : -1;
    scroller.scrollTo(
      (scroller.scrollWidth - scroller.clientWidth) / 2,
      (scroller.scrollHeight - scroller.clientHeight) / 2,
    );
  };
}
