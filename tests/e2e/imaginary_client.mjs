// Reads a JSON list of calls, makes them with imaginary's own client, and prints the replies.
import { readFileSync } from "node:fs";
import imaginary from "imaginary";

const { server, key, calls } = JSON.parse(readFileSync(0, "utf8"));
const replies = [];
for (const { file, url, method, params } of calls) {
  const client = imaginary(file).server(server, { encoding: "base64", proxy: false }).key(key);
  if (url) client.imageUrl(url);
  const words = { pipeline: [params, {}], health: [], versions: [] }[method] ?? [params];
  replies.push(
    await new Promise((resolve) => {
      const done = (_error, reply) => resolve({ status: reply.statusCode, body: reply.body });
      client[method](...words, done).on("error", () => {});
    }),
  );
}
console.log(JSON.stringify(replies));
