// Reads a list of miniatures with their hashes, and writes what the formats' own packages make of them.
import { readFileSync } from "node:fs";
import { decode, encode } from "blurhash";
import { rgbaToThumbHash, thumbHashToRGBA } from "thumbhash";

const answers = JSON.parse(readFileSync(0, "utf8")).map((each) => {
  const { width, height, rgba, flat, blurhash, thumbhash } = each;
  const terms = width >= height ? [4, 3] : [3, 4];
  const own = encode(Uint8ClampedArray.from(flat), width, height, ...terms);
  const thumb = thumbHashToRGBA(Buffer.from(thumbhash, "base64"));
  return {
    expected: [...decode(own, width, height)],
    thumbhash: Buffer.from(rgbaToThumbHash(width, height, rgba)).toString("base64"),
    blurred: [...decode(blurhash, width, height)],
    thumb: { width: thumb.w, height: thumb.h, rgba: [...thumb.rgba] },
  };
});
process.stdout.write(JSON.stringify(answers));
