/** @typedef {Node | string | false | undefined} Child */

/**
 * Makes an element. A string among its children is always text.
 * @template {keyof HTMLElementTagNameMap} Tag
 * @param {Tag} tag
 * @param {Partial<HTMLElementTagNameMap[Tag]>} [properties]
 * @param {Child[]} children
 * @returns {HTMLElementTagNameMap[Tag]}
 */
export function make(tag, properties, ...children) {
  const element = Object.assign(document.createElement(tag), properties);
  fill(element, ...children);
  return element;
}

/** @param {Element} element @param {Child[]} children */
export function fill(element, ...children) {
  element.replaceChildren(...children.filter((child) => child !== false && child !== undefined));
}

/** @param {string} className @param {Child[]} children */
export function box(className, ...children) {
  return make("div", { className }, ...children);
}

/** @param {string} title @param {Child[]} children */
export function card(title, ...children) {
  return make("section", { className: "card" }, make("h2", {}, title), ...children);
}

/** @param {string} text @param {() => unknown} onclick */
export function button(text, onclick, className = "") {
  return make("button", { type: "button", className, onclick }, text);
}

/** @param {Child} name @param {HTMLInputElement | HTMLSelectElement} control */
export function field(name, control) {
  const title = make("span", {}, name);
  return control.type === "checkbox" || control.type === "radio"
    ? make("label", { className: "check" }, control, title)
    : make("label", { className: "field" }, title, control);
}

/** @param {string[][]} options each a value and its text */
export function choice(options) {
  return make("select", {}, ...options.map(([value, text = value]) => make("option", { value }, text)));
}

/**
 * Returns a table that scrolls where it does not fit. The first cell of a row heads it.
 * @param {string} title @param {Child[]} header @param {Child[][]} rows
 */
export function table(title, header, rows) {
  /** @param {Child[]} cells */
  const line = ([first, ...rest]) =>
    make("tr", {}, make("th", { scope: "row" }, first), ...rest.map((cell) => make("td", {}, cell)));
  const head = make("tr", {}, ...header.map((cell) => make("th", { scope: "col" }, cell)));
  const whole = make("table", {}, make("thead", {}, head), make("tbody", {}, ...rows.map(line)));
  return make("div", { className: "scrolls", role: "region", ariaLabel: title, tabIndex: 0 }, whole);
}
