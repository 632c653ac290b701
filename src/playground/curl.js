// The request as a curl line for a POSIX shell.
import { hasToken, urlOf } from "./daemon.js";
import { byId } from "./dom.js";

/** @param {string} word */
function quoteForShell(word) {
  return /^[\w@./-]+$/.test(word) ? word : `'${word.replaceAll("'", "'\\''")}'`;
}

/**
 * A leading dash would mean an option, or standard input.
 * @param {string} name
 */
function asPath(name) {
  return name.startsWith("-") ? `./${name}` : name;
}

/**
 * @param {string} target
 * @param {string} inputName
 * @param {string} resultName
 */
export function showCurl(target, inputName, resultName) {
  const words = ["--data-binary", `@${asPath(inputName)}`, "-o", asPath(resultName), urlOf(target)];
  const authorization = hasToken() ? ['-H "Authorization: Bearer $PRISMD_TOKEN"'] : [];
  byId("curl").textContent = ["curl --fail", ...authorization, ...words.map(quoteForShell)].join(
    " ",
  );
  byId("token-note").hidden = !hasToken();
  byId("copy").textContent = "Copy";
}

export function copyCurl() {
  getSelection()?.selectAllChildren(byId("curl"));
  // Unlike navigator.clipboard, this also works over plain HTTP to another machine.
  byId("copy").textContent = document.execCommand("copy") ? "Copied" : "Press Ctrl+C";
}
