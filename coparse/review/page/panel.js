// Beside the picture: the label to draw with, the selected object, this frame's hints and the video's tags.
import { fill, h, swatch } from "viewer/dom.js";
import { button, keycap } from "viewer/keys.js";

/** The boxes for typing are made once, so that news from the server does not disturb them. */
export function drawPanel(element, editing) {
  if (!element.firstChild) build(element, editing);
  const { run } = editing.player;
  const part = (selector, ...children) => fill(element.querySelector(selector), children);
  part(
    ".palette",
    editing.palette.map((id, at) => paletteEntry(editing, id, at)),
  );
  part(".selection", selection(editing));
  part(".drawn", hints(editing));
  part(".tags", tags(editing));
  if (element.querySelector("datalist").children.length !== run.ids.length) {
    part(
      "datalist",
      run.ids.map((id) => h("option", { value: run.names[id] })),
    );
  }
}

function build(element, editing) {
  const { player } = editing;
  const entry = (selector, placeholder, enter) => {
    const box = h(selector, { placeholder, "aria-label": placeholder, list: "labels", maxlength: 200, required: true });
    const onsubmit = async (event) => {
      event.preventDefault();
      await enter(box.value);
      box.value = "";
      box.blur();
    };
    return h("form", { onsubmit }, box);
  };
  const addTag = (tag) => editing.act("set_tags", { tags: [...(player.video.tags ?? []), tag] });
  fill(
    element,
    h(
      "section",
      {},
      h("h3", {}, "Draw with"),
      h("div.chips.palette"),
      entry("input.find-label", "Find or add a label (L)", (name) => editing.chooseName(name)),
      h("datalist", { id: "labels" }),
    ),
    h("section.selection"),
    h("section.drawn"),
    h(
      "section",
      {},
      h("h3", {}, "This video's tags"),
      h("div.chips.tags"),
      entry("input.add-tag", "Add a tag (T)", addTag),
    ),
  );
  const where = h("small", {}, "Every action is kept at once in ", h("code", {}, player.run.edits));
  player.side.append(h("section", {}, where));
}

function paletteEntry(editing, id, at) {
  const { run } = editing.player;
  const attributes = {
    "aria-pressed": id === editing.label,
    "data-id": `draw-${id}`,
    onclick: () => editing.choose(id),
  };
  return h("button.chip", attributes, swatch(run.colours[id]), run.names[id], at < 9 && [" ", keycap(String(at + 1))]);
}

function selection({ selection: code, player, actions, label }) {
  if (!code) return null;
  const keyed = (action, text) => button(action, [text, " ", keycap(action.key)]);
  return [
    h("h3", {}, "Selected: ", h("b", {}, player.nameOf(code))),
    h(
      "div.chips",
      {},
      keyed(actions.rename, `Rename to ${player.run.names[label]}`),
      keyed(actions.merge, "Merge"),
      player.video.indices.length > 1 && keyed(actions.split, "Split here"),
      !player.run.complete && button(actions.delete, "Delete"),
    ),
  ];
}

const removable = (colour, text, onclick) =>
  h("button.chip", { title: "Remove it", "aria-label": `Remove ${text}`, onclick }, swatch(colour), text, " ✕");

function hints(editing) {
  const { frame, run } = editing.player;
  if (!frame.hints?.length) return null;
  const chip = ({ key, label, kind }) =>
    removable(run.colours[label], `${label ? run.names[label] : "take away"} ${kind}`, () =>
      editing.act("remove_hint", { key }),
    );
  return [h("h3", {}, "Hints on this frame"), h("div.chips", {}, frame.hints.map(chip))];
}

function tags(editing) {
  const { video, run } = editing.player;
  const set = (list) => editing.act("set_tags", { tags: list });
  if (!video.tags) return h("small", {}, "Not known, so any label may be found.");
  const chip = (tag) =>
    removable(run.colours[run.names.indexOf(tag)], tag, () => set(video.tags.filter((each) => each !== tag)));
  const unknown = h("button.chip", { title: "Say that its tags are not known", onclick: () => set(null) }, "?");
  return [video.tags.length ? video.tags.map(chip) : h("small", {}, "It shows no label."), unknown];
}
