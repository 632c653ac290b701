// The pictures before and after, with their captions and the divider between them.
import { byId } from "./dom.js";
/** @import { Preview } from "./preview.js" */

/**
 * @typedef {"before" | "after"} Side
 * @typedef {{name: string, width: number, height: number, frames: number, paged: boolean, bytes: number}} Facts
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
export function showSide(side, preview, facts) {
  const image = byId(side, "img");
  URL.revokeObjectURL(image.src);
  image.src = URL.createObjectURL(preview.picture);
  // Pages differ in size, and the header has only the first one's.
  const { width, height } = preview.size ?? facts;
  const shape = Math.min(Math.max(width / height, 0.6), 2.4);
  if (side === "before") byId("compare").style.setProperty("--shape", `${shape}`);
  const unit = facts.paged ? "page" : "frame";
  const words = [facts.name, `${width}×${height}`, formatBytes(facts.bytes)];
  if (facts.frames > 1) words.splice(2, 0, `${facts.frames}\u00a0${unit}s`);
  const which = facts.frames > 1 ? `${unit}\u00a0${preview.page} ` : "";
  if (preview.page) words.push(`${which}shown as PNG${preview.stretched ? ", stretched" : ""}`);
  byId(CAPTIONS[side]).textContent = words.join(" · ");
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
