// Finding and making elements. Strings always become text, never markup.

/**
 * @template {keyof HTMLElementTagNameMap} [Tag="div"]
 * @param {string} id
 * @param {Tag} [_tag] gives the result its type
 */
export function byId(id, _tag) {
  return /** @type {HTMLElementTagNameMap[Tag]} */ (document.getElementById(id));
}

/**
 * @template {keyof HTMLElementTagNameMap} Tag
 * @param {Tag} tag
 * @param {Record<string, string>} attributes
 * @param {(Node | string)[]} children
 */
export function make(tag, attributes, ...children) {
  const element = document.createElement(tag);
  for (const [name, value] of Object.entries(attributes)) element.setAttribute(name, value);
  element.append(...children);
  return element;
}

/**
 * Makes a link save the blob, and frees the one that it held.
 * @param {HTMLAnchorElement} link
 * @param {Blob} blob
 * @param {string} name
 */
export function offerDownload(link, blob, name) {
  URL.revokeObjectURL(link.href);
  link.href = URL.createObjectURL(blob);
  link.download = name;
}

/**
 * Has the button open a hidden file input.
 * @param {HTMLElement} button
 * @param {HTMLInputElement} picker
 * @param {(file: File) => void} take
 */
export function watchPicker(button, picker, take) {
  button.onclick = () => picker.click();
  picker.onchange = () => {
    if (picker.files?.length) take(picker.files[0]);
    picker.value = ""; // or choosing the same file again would go unnoticed
  };
}

/**
 * Selects a value, which is added if it is no option, so that what is sent is always shown.
 * @param {HTMLSelectElement} select
 * @param {string} value
 */
export function selectValue(select, value) {
  select.querySelector(".added")?.remove();
  select.value = value;
  if (select.selectedIndex < 0) select.append(make("option", { class: "added", value }, value));
  select.value = value;
}
