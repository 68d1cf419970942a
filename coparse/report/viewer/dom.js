// Elements are built here and nowhere else, so users' text only ever becomes text nodes.

const SVG = new Set(["svg", "path", "rect", "circle", "line"]);

/** h("a.card.wide", {href, onclick}, ...children). A child may be text, a list, or false or null for none. */
export function h(selector, attributes = {}, ...children) {
  const [tag, ...classes] = selector.split(".");
  const element = SVG.has(tag)
    ? document.createElementNS("http://www.w3.org/2000/svg", tag)
    : document.createElement(tag);
  element.classList.add(...classes);
  for (const [name, value] of Object.entries(attributes)) {
    if (name === "style") for (const pair of Object.entries(value)) element.style.setProperty(...pair);
    else if (name.startsWith("on")) element.addEventListener(name.slice(2), value);
    else if (name.startsWith("aria-")) element.setAttribute(name, value);
    else if (value !== false && value != null) element.setAttribute(name, value === true ? "" : value);
  }
  return fill(element, children);
}

/** Replace an element's children. Keyboard focus stays on the control with the same data-id. */
export function fill(element, ...children) {
  const focused = element.contains(document.activeElement) && document.activeElement.dataset.id;
  element.replaceChildren(...children.flat(Infinity).filter((child) => child || child === 0));
  if (focused) element.querySelector(`[data-id="${focused}"]`)?.focus();
  return element;
}

export const swatch = (colour) => h("i.swatch", { style: { background: colour } });

export function select(attributes, options, chosen) {
  const option = ([value, text]) => h("option", { value, selected: String(value) === String(chosen) }, text);
  return h("select", attributes, options.map(option));
}

export function table(selector, head, rows) {
  const headings = head.map((text) => h("th", {}, text));
  return h(selector, {}, h("thead", {}, h("tr", {}, headings)), h("tbody", {}, rows));
}

export function dialog(title, ...content) {
  const close = h("button.plain", { "aria-label": "Close", onclick: () => box.close() }, "✕");
  const box = h("dialog", { onclose: () => box.remove() }, h("div.row", {}, h("h2.grow", {}, title), close), content);
  document.body.append(box);
  box.showModal();
  return box;
}

/** Say something for a few seconds. A fault stays until it is clicked or something else is said. */
export function say(message, fault = false) {
  document.querySelector(".toast")?.remove();
  const toast = h(fault ? "p.toast.bad" : "p.toast", { role: "alert", onclick: () => toast.remove() }, message);
  (document.querySelector("dialog[open]") ?? document.body).append(toast);
  if (!fault) setTimeout(() => toast.remove(), 4000);
}
