// Seeded properties of the playground's parsers. test_playground_parsers.py runs this.
import assert from "node:assert/strict";
import { test } from "node:test";
import { readAddress, writeAddress } from "../../src/playground/address.js";
import { readBlock, weightOf } from "../../src/playground/numbers.js";

const ROUNDS = 2000;
let seed = 7;
const below = (limit) => (seed = (seed * 48271) % 2147483647) % limit;
const oneOf = (items) => items[below(items.length)];
const several = (count, make) => Array.from({ length: count }, make);
const jumble = (pieces) => several(below(12), () => oneOf(pieces)).join("");

const table = (rows, between, end, write = String) =>
  rows.map((row) => row.map(write).join(between)).join(end);
const withComma = (weight) => `${weight}`.replace(".", ",");
const scientific = (weight) => withComma(weight.toExponential(3)).replace(/e(.)/, "E$10");

const CLEAR_STYLES = [
  (rows) => JSON.stringify(rows),
  (rows) => JSON.stringify(rows, null, "\t"),
  (rows) => `k = np.array([[${table(rows, ", ", "],\n   [")}]], dtype=np.float32)`,
  (rows) => `[[ ${table(rows, "  ", " ]\n [ ")} ]]\n`,
  (rows) => `[${table(rows, " ", "; ")}];`,
  (rows) => `{{${table(rows, ", ", "}, {")}},}`,
  (rows) => `${table(rows, "\t", "\r\n")}\r\n`,
  (rows) => table(rows, " ", "\n").replaceAll("-", "−"),
  (rows) => table(rows, "\t", "\n", scientific),
];
const DOUBTFUL_STYLES = [
  (rows) => table(rows, ",", "\n"),
  (rows) => table(rows, ";", "\n", withComma),
  (rows) => table(rows, "\t", "\n", withComma),
  (rows) => table(rows, " ", ";\n"),
  (rows) => table(rows, " ", "\n", withComma),
];

function randomKernel(leastSide) {
  const width = leastSide + below(4);
  const weight = () => (below(41) - 20) / oneOf([1, 4]);
  return several(leastSide + below(4), () => several(width, weight));
}

const weightsIn = (text) => readBlock(text).map((row) => row.map(weightOf));

test("a kernel that is written clearly is read back", () => {
  for (let round = 0; round < ROUNDS; round++) {
    const rows = randomKernel(1);
    const text = oneOf(CLEAR_STYLES)(rows);
    assert.deepEqual(weightsIn(text), rows, text);
    const square = randomKernel(3);
    assert.deepEqual(weightsIn(table(square, ",", "/")), square);
  }
});

test("one that may be read in two ways is read rightly or refused", () => {
  for (let round = 0; round < ROUNDS; round++) {
    const rows = randomKernel(1);
    const text = oneOf(DOUBTFUL_STYLES)(rows);
    if (/^-?\d+,\d+$/.test(text)) continue; // one number, as if it were typed
    let read = rows;
    try {
      read = weightsIn(text);
    } catch (error) {
      assert.match(error.message, /it may be/, text);
    }
    assert.deepEqual(read, rows, text);
  }
});

test("what would change the weights is refused", () => {
  for (const text of ["np.array([[1, 2]]) / 16", "-np.array([1, 2])", "[[[1], [2]]]", "[1, 2"])
    assert.throws(() => readBlock(text), /change the weights|bracket/, text);
  assert.throws(() => readBlock("1,250\t2"), /decimals or thousands/);
});

test("any text gives a rectangle of numbers, or a reason", () => {
  for (let round = 0; round < 5 * ROUNDS; round++) {
    const text = jumble([..."0112,,;/[] \t\n.-e"]);
    let rows;
    try {
      rows = weightsIn(text);
    } catch (error) {
      assert.equal(error.name, "Error", text);
      continue;
    }
    assert(rows.every((row) => row.length === rows[0].length && row.every(Number.isFinite)), text);
  }
});

const CATALOGUE = {
  ops: [
    { name: "mix", args: ["a", "constructor", "c"].map((name) => ({ name, type: "number" })) },
    { name: "say", args: ["a", "constructor", "c"].map((name) => ({ name, type: "text" })) },
  ],
  output: [{ name: "quality", type: "integer" }],
};

test("an address gives back its pipeline", () => {
  const value = () => jumble([..."1ac &#%+,/'é😀::==\n\"\\"]).trim();
  const given = (values) => Object.entries(values).filter(([, text]) => text).sort();
  for (let round = 0; round < ROUNDS; round++) {
    const steps = several(below(3), () => ({
      operation: oneOf(CATALOGUE.ops),
      values: { a: value(), constructor: value(), c: value() },
    }));
    const output = { quality: value() };
    const { hash } = new URL(writeAddress({ steps, output }, []), "http://localhost/");
    const read = readAddress(hash, CATALOGUE);
    assert.deepEqual(read.leftOut, [], hash);
    assert.deepEqual(given(read.output), given(output));
    assert.deepEqual(
      read.steps.map(({ values }) => given(values)),
      steps.map(({ values }) => given(values)),
    );
  }
});

test("any address gives a pipeline that can be written and read again", () => {
  const pieces = ["op=mix", "&op=say:", "&pipeline=", '{"ops":["say:1"]}', "quality=", "c="];
  pieces.push("__proto__", ..."&:=%1[]");
  const tidy = (address) => writeAddress(readAddress(address, CATALOGUE), []);
  for (let round = 0; round < ROUNDS; round++) {
    const once = tidy(`#${jumble(pieces)}`);
    assert.equal(tidy(once), once);
  }
});
