// Reads a JSON list of arguments for imgproxy's official client, and prints the list of its URLs.
import { readFileSync } from "node:fs";
import { generateImageUrl } from "@imgproxy/imgproxy-node";

console.log(JSON.stringify(JSON.parse(readFileSync(0, "utf8")).map(generateImageUrl)));
