// An action is {key, does, run}, with keys written as "Ctrl+z", "Shift+ArrowLeft" or "?". One list serves the
// keyboard, the buttons' tips and the help.
import { dialog, h } from "viewer/dom.js";

const bound = new Set();
const REPEATING = /Arrow|^[-+=,.]$/; // any other key acts once, however long it is held
const SHOWN = { ArrowLeft: "←", ArrowRight: "→", Escape: "Esc" };

const shown = (key) =>
  key.replace(/Arrow\w+|Escape/, (name) => SHOWN[name]).replace(/\b[a-z]$/, (c) => c.toUpperCase());

/** Listen for some actions' keys until the signal fires. Of two with one key, the later is run. */
export function bind(topic, actions, signal) {
  const group = { topic, actions };
  bound.add(group);
  signal?.addEventListener("abort", () => bound.delete(group));
}

export function button(action, text, selector = "button") {
  const title = `${action.does} (${shown(action.key)})`;
  return h(selector, { type: "button", title, "aria-label": action.does, onclick: () => action.run() }, text);
}

export const keycap = (key) => h("kbd", {}, shown(key));

export function showHelp() {
  const row = (action) => h("li.row", {}, h("span.grow", {}, action.does), keycap(action.shown ?? action.key));
  const section = ({ topic, actions }) =>
    h("section", {}, h("h3", {}, topic), h("ul", {}, actions.filter((action) => action.does).map(row)));
  dialog("Keys", h("div.keys", {}, [...bound].reverse().map(section)));
}

function pressed(event) {
  const key = event.key === " " ? "Space" : event.key;
  const letter = /^[a-z]$/i.test(key);
  const shift = event.shiftKey && (letter || key.length > 1);
  return `${event.ctrlKey || event.metaKey ? "Ctrl+" : ""}${shift ? "Shift+" : ""}${letter ? key.toLowerCase() : key}`;
}

/** Whether the control in focus has its own use for a key. */
function isTaken(key, target) {
  if (target.matches("input[type=range]")) return /Arrow|Home|End/.test(key);
  if (target.matches("input, select, textarea")) return key !== "Ctrl+s";
  return target.matches("button, a, summary") && (key === "Space" || key === "Enter");
}

document.addEventListener("keydown", (event) => {
  if (event.altKey || document.querySelector("dialog[open]")) return;
  const key = pressed(event);
  if (isTaken(key, event.target)) {
    if (key === "Escape") event.target.blur();
    return;
  }
  const action = [...bound].flatMap((group) => group.actions).findLast((each) => each.key === key);
  if (!action) return;
  event.preventDefault();
  if (!event.repeat || REPEATING.test(key)) action.run();
});

// A control that was used with the mouse does not keep the keyboard.
document.addEventListener("click", (event) => {
  if (event.detail) event.target.closest("button, a, input[type=range]")?.blur();
});
