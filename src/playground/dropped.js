// The notice of what the input had and the result lacks, from Image-Dropped.
import { byId, make } from "./dom.js";

/** @type {Record<string, string>} */
const LOSSES = {
  frames: "The result lacks some of the input's frames. GIF, WebP and PNG hold an animation.",
  alpha: "Transparency was laid over the background. PNG, WebP and AVIF keep it.",
  depth: "The samples were reduced to 8 bits. PNG, TIFF and JPEG XL hold 16.",
  hdr: "The input is HDR, and the result has standard dynamic range.",
};

/** @param {string | null} header */
export function showDropped(header) {
  const kinds = header?.match(/\w+/g) ?? [];
  byId("dropped").replaceChildren(
    ...kinds.map((kind) => make("p", {}, make("b", {}, `Dropped ${kind}. `), LOSSES[kind] ?? "")),
  );
}
