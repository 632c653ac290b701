// The page's requests as curl lines for a POSIX shell.
import { hasToken, partsOf, urlOf } from "./daemon.js";
import { byId, make, offerDownload } from "./dom.js";
/** @import { Message } from "./daemon.js" */

/** @param {string} word */
function quoteForShell(word) {
  return /^[\w@=./-]+$/.test(word) ? word : `'${word.replaceAll("'", "'\\''")}'`;
}

/**
 * A leading dash would mean an option, or standard input.
 * @param {string} name
 */
function asPath(name) {
  return name.startsWith("-") ? `./${name}` : name;
}

/**
 * In -F, a comma or a semicolon would end the path.
 * @param {string} path
 */
function quoteForForm(path) {
  return /^[\w./-]+$/.test(path) ? path : `"${path.replace(/["\\]/g, "\\$&")}"`;
}

/**
 * Two files may have one name, as pasted ones do, but not in one folder.
 * @param {Message} message
 * @param {string} resultName
 */
function namesInFolder({ image, seconds }, resultName) {
  /** @type {Map<File, string>} */
  const names = new Map(image ? [[image, image.name]] : []);
  for (const [part, file] of seconds ?? []) {
    let { name } = file;
    while ([resultName, ...names.values()].includes(name)) name = `${part}-${name}`;
    if (!names.has(file)) names.set(file, name);
  }
  return names;
}

/**
 * @param {Message} message
 * @param {(file: File) => string} pathOf
 * @param {string[]} options
 */
function writeCurl(message, pathOf, ...options) {
  const { target, image, accept } = message;
  const form = partsOf(message).flatMap(([name, file]) => [
    "-F",
    `${name}=@${quoteForForm(pathOf(file))}`,
  ]);
  const body = image && !form.length ? ["--data-binary", `@${pathOf(image)}`] : form;
  const headers = accept ? ["-H", `Accept: ${accept}`] : [];
  const words = [...headers, ...body, ...options, urlOf(target)];
  const authorization = hasToken() ? ['-H "Authorization: Bearer $PRISMD_TOKEN"'] : [];
  return ["curl --fail", ...authorization, ...words.map(quoteForShell)].join(" ");
}

/** @param {Map<File, string>} names */
function offerInputs(names) {
  for (const link of byId("inputs").querySelectorAll("a")) URL.revokeObjectURL(link.href);
  const links = [...names].flatMap(([file, name], index) => {
    const link = make("a", { title: "Save this image" }, name);
    offerDownload(link, file, name);
    return index ? [index + 1 < names.size ? ", " : " and ", link] : [link];
  });
  byId("inputs").replaceChildren(...links);
}

/**
 * @param {Message} processing
 * @param {string} resultName
 * @param {Message[]} measuring
 */
export function showCurl(processing, resultName, measuring) {
  const names = namesInFolder(processing, resultName);
  /** @param {File} file */
  const pathOf = (file) => asPath(names.get(file) ?? file.name);
  const lines = [
    writeCurl(processing, pathOf, "-o", asPath(resultName)),
    ...measuring.map((message) => writeCurl(message, pathOf)),
  ];
  byId("curl").textContent = lines.join(" &&\n");
  offerInputs(names);
  byId("token-note").hidden = !hasToken();
  byId("copy").textContent = "Copy";
}

export function copyCurl() {
  getSelection()?.selectAllChildren(byId("curl"));
  // Unlike navigator.clipboard, this also works over plain HTTP to another machine.
  byId("copy").textContent = document.execCommand("copy") ? "Copied" : "Press Ctrl+C";
}
