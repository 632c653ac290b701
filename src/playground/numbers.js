// Numbers, and blocks of them, as people type and paste them.

/** @typedef {string[][]} Block rows of cells */

const DECIMAL = /^[-+]?(\d+\.?\d*|\.\d+)(e[-+]?\d+)?$/i;
/** A thousand, or one with a decimal comma. */
const DOUBTFUL = /^[-+]?[1-9]\d{0,2},\d{3}$/;

/** What may stand around the brackets without changing the weights. */
const OPENING = /^(\w+\s*=\s*)?([\w.]*(array|matrix|tensor|float\d\d)\(\s*)?$/i;
const CLOSING = /^((\s*,\s*(dtype\s*=\s*)?[\w.'"]+)?\s*\))?\s*[;,]?$/;

/**
 * Mends a typographic minus and a decimal comma. "1,000" is ambiguous, and stays as it is.
 * @param {string} text
 */
export function tidyNumber(text) {
  const plain = text.trim().replaceAll("−", "-");
  return DOUBTFUL.test(plain) ? plain : plain.replace(/^([-+]?\d*),(\d+(e[-+]?\d+)?)$/i, "$1.$2");
}

/**
 * A number or a fraction; 0 for an empty cell, and otherwise NaN.
 * @param {string} text
 */
export function weightOf(text) {
  if (!text.trim()) return 0;
  const parts = text.split("/").map(tidyNumber);
  if (parts.length > 2 || !parts.every((part) => DECIMAL.test(part))) return NaN;
  return Number(parts[0]) / Number(parts[1] ?? 1);
}

/**
 * Why the rows are no kernel, or "".
 * @param {Block} block
 */
function faultOf(block) {
  const stray = block.flat().find((cell) => !Number.isFinite(weightOf(cell)));
  if (stray && DOUBTFUL.test(stray))
    return `the comma in “${stray}” may mark decimals or thousands`;
  if (stray) return `“${stray.slice(0, 30)}” is not a number`;
  if (block.some((row) => row.length !== block[0].length)) return "the rows differ in length";
  return block.flat().some(Boolean) ? "" : "there are no numbers";
}

/**
 * @param {string[]} rows
 * @param {string | RegExp} separator
 * @returns {Block}
 */
function cutRows(rows, separator) {
  return rows.map((row) =>
    (typeof separator === "string" ? row : row.trim()).split(separator).map((cell) => cell.trim()),
  );
}

/**
 * JSON, Python, NumPy, C and MATLAB, where a comma is never a decimal one.
 * @param {string} text
 * @returns {Block}
 */
function readBracketed(text) {
  const [start, end] = [text.indexOf("["), text.lastIndexOf("]") + 1];
  if (!end) throw new Error("a bracket is not closed");
  const [before, after] = [text.slice(0, start), text.slice(end)];
  const extra = !OPENING.test(before) ? before : !CLOSING.test(after) ? after : "";
  if (extra) throw new Error(`“${extra.trim().slice(0, 30)}” may change the weights`);

  const body = text.slice(start, end);
  const innermost = /\[([^[\]]*)\]/g;
  let rows = [...body.matchAll(innermost)].map(([, row]) => row.trim());
  const frame = body.replace(innermost, "").replace(/[\s,]/g, "");
  if (frame !== "" && frame !== "[]") throw new Error("the brackets do not hold plain rows");
  if (!frame && rows.length === 1) {
    const lines = rows[0].split("\n").map((line) => line.trim());
    const isWrapped = lines.length > 1 && lines[0].endsWith(",");
    if (isWrapped && /,./.test(lines[0])) throw new Error("give each row its own brackets");
    if (!isWrapped) rows = rows[0].replace(/;$/, "").split(/\s*[;\n]\s*/);
  }
  const block = cutRows(
    rows.map((row) => row.replace(/,$/, "")),
    /\s*,\s*|\s+/,
  );
  if (block.flat().includes("")) throw new Error("a number is missing");
  return block;
}

/**
 * The ways in which plain text may be cut into rows.
 * @param {string} text
 */
function rowReadings(text) {
  // Tabs stay, since they mark a spreadsheet's empty cells.
  const lines = text.replace(/^( *\n)+|(\n *)+$/g, "").split("\n");
  if (lines.length === 1) return [lines, lines[0].replace(/; *$/, "").split(";")];
  if (lines.some((line) => /^ *$/.test(line)))
    throw new Error("a row is blank; fill it with zeros, or take it out");
  const mark = lines[0].match(/[,;](?= *$)/)?.[0];
  const endsEachRow = mark && lines.slice(0, -1).every((line) => line.trimEnd().endsWith(mark));
  // With an empty cell at the start too, the marks are a spreadsheet's.
  if (!endsEachRow || lines.some((line) => line.startsWith(mark))) return [lines];
  return [lines.map((line) => line.replace(/[,;] *$/, ""))];
}

/**
 * Tries each separator, and takes the one reading that gives a kernel.
 * @param {string} text
 * @returns {Block}
 */
function readPlain(text) {
  const readings = rowReadings(text).flatMap((rows) =>
    ["\t", ";", ",", ...(text.includes("\t") ? [] : [/\s+/])].flatMap((separator) => {
      const block = cutRows(rows, separator);
      // Nobody writes 05 or 11E-01, so these are the ends of 0,05 and 1,11E-01.
      const isTorn = block.flat().some((cell) => /^(0\d+|\d{2,}e[-+]\d\d)$/i.test(cell));
      return separator === "," && isTorn ? [] : [block];
    }),
  );
  /** @param {Block} block */
  const strays = (block) =>
    block.flat().filter((cell) => !Number.isFinite(weightOf(cell)) && !DOUBTFUL.test(cell));
  const sound = readings.filter(
    (block) => !strays(block).length && block.every((row) => row.length === block[0].length),
  );
  const shapes = [...new Set(sound.map((block) => `${block.length}×${block[0].length}`))];
  if (shapes.length > 1)
    throw new Error(`it may be ${shapes.join(" or ")}; write it as in [[1, 2.5], [3, 4]]`);
  // Failing that, the reading that understands the most has the truest fault.
  return sound[0] ?? readings.sort((a, b) => strays(a).join().length - strays(b).join().length)[0];
}

/**
 * Rows as a pipeline, a spreadsheet or a program writes them. Throws the reason if the text is no
 * kernel, or may be more than one.
 * @param {string} pasted
 * @returns {Block}
 */
export function readBlock(pasted) {
  const text = pasted.replace(/\r\n?/g, "\n").replaceAll("{", "[").replaceAll("}", "]");
  const line = text.trim();
  const inQueryForm = cutRows(line.split("/"), ",");
  const isQueryForm = /^[^\s/]+(\/[^\s/]+)+$/.test(line) && inQueryForm.flat().length > 2;
  if (isQueryForm && !faultOf(inQueryForm)) return inQueryForm;
  if (line && !text.includes("\t") && Number.isFinite(weightOf(line)) && !line.includes("\n"))
    return [[line]];
  const block = text.includes("[") ? readBracketed(line) : readPlain(text);
  if (faultOf(block)) throw new Error(faultOf(block));
  return block.map((row) => row.map((cell) => cell || "0"));
}
