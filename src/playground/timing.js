// Each stage's time and place, from Server-Timing.
import { byId, make } from "./dom.js";

/** @param {string} header */
function readStages(header) {
  return [...header.matchAll(/(\w+);dur=([\d.]+)(?:;desc=(\w+))?/g)].map(
    ([, name, duration, place]) => ({ name, milliseconds: Number(duration), place }),
  );
}

/**
 * @param {string} name
 * @param {number} milliseconds
 * @param {string} [place]
 */
function makeStage(name, milliseconds, place) {
  const time = make("dd", {}, `${milliseconds.toFixed(milliseconds < 10 ? 2 : 1)} ms `);
  if (place) time.append(make("small", { class: place }, place.toUpperCase()));
  return make("div", { "data-stage": name }, make("dt", { class: "note" }, name), time);
}

/**
 * @param {string} header
 * @param {number} roundTrip in milliseconds, as the browser saw it
 */
export function showTiming(header, roundTrip) {
  const stages = readStages(header);
  const total = stages.reduce((sum, { milliseconds }) => sum + milliseconds, 0);
  byId("bar").replaceChildren(
    ...stages.map(({ name, milliseconds }) => {
      const piece = make("span", { "data-stage": name });
      piece.style.width = `${(100 * milliseconds) / total}%`;
      return piece;
    }),
  );
  byId("stages").replaceChildren(
    ...stages.map(({ name, milliseconds, place }) => makeStage(name, milliseconds, place)),
    makeStage("round trip", roundTrip),
  );
}
