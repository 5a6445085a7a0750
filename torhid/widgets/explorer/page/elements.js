// The files of this folder are joined into one module, in the order of their names.
// Text enters the page only as text nodes and attribute values, never as markup.

function build(element, attributes, children) {
  for (const [name, value] of Object.entries(attributes)) {
    if (name.startsWith("on")) element.addEventListener(name.slice(2), value);
    else if (value === true) element.setAttribute(name, "");
    else if (value !== false && value != null) element.setAttribute(name, value);
  }
  return fill(element, children);
}

/** Replace an element's children. Nested lists are flattened, and false and null are skipped. */
function fill(element, ...children) {
  element.replaceChildren(...children.flat(Infinity).filter((child) => child !== false && child != null));
  return element;
}

/** Like `fill`, but the control that had the keyboard's focus gets it back. */
function refill(element, ...children) {
  const key = element.contains(document.activeElement) && document.activeElement.dataset.key;
  fill(element, children);
  if (key) element.querySelector(`[data-key="${CSS.escape(key)}"]`)?.focus({ preventScroll: true });
}

const html = (tag, attributes = {}, ...children) => build(document.createElement(tag), attributes, children);
const svg = (tag, attributes = {}, ...children) =>
  build(document.createElementNS("http://www.w3.org/2000/svg", tag), attributes, children);
const button = (label, onclick, attributes = {}) => html("button", { type: "button", onclick, ...attributes }, label);
// Not `disabled`, which drops the focus and so hands the keyboard to JupyterLab.
const disable = (control, off) => control.setAttribute("aria-disabled", String(Boolean(off)));
const quotes = (texts) => texts.map((text) => html("blockquote", { dir: "auto" }, text));
const labelled = (name, control, help) => html("label", { class: "field" }, html("span", {}, name), control, html("small", {}, help));
const hint = (...words) => html("p", { class: "hint" }, words);
const number = (value) => value.toLocaleString("en-US");
const counted = (value, noun) => `${number(value)} ${noun}${value === 1 ? "" : "s"}`;

const percent = (share, digits = 0) => `${(100 * share).toFixed(digits)}%`;
const tabButton = (name, selected, onclick) => button(name, onclick, { role: "tab", "aria-selected": String(selected), "data-key": name });
const table = (heads, rows) =>
  html("table", {}, html("tr", {}, heads.map((head) => html("th", {}, head))), rows.map((row) => html("tr", {}, row.map((cell) => html("td", {}, cell)))));

/** A button that is on or off, and shows only a symbol. */
function toggle(symbol, name, kind, on, onclick) {
  const attributes = { class: `toggle ${kind}`, title: name, "aria-label": name, "aria-pressed": String(on) };
  return button(symbol, onclick, { ...attributes, "data-key": name });
}

/** A post's text, with each use of `term` marked. */
function marked(text, term) {
  const words = term.replace(/[.*+?^${}()|[\]\\]/g, "\\$&").replaceAll(" ", "[^\\p{L}\\p{N}]+");
  const pieces = text.split(new RegExp(`(?<![\\p{L}\\p{N}_])(${words})(?![\\p{L}\\p{N}_])`, "iu"));
  return pieces.map((piece, index) => (index % 2 ? html("mark", {}, piece) : piece));
}
