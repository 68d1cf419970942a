// Beside the picture: the video's labels, and the objects on this frame. Each can be shown alone.
import { fill, h, swatch, table } from "viewer/dom.js";
import { fixed, NONE, percent } from "viewer/format.js";
import { MISTAKES } from "viewer/overlay.js";
import { labelOf, objectOf } from "viewer/regions.js";

export function drawLegend(element, player) {
  const { video, run, frame, look } = player;
  const flags = run.videos.find((each) => each.name === video.name).flags;
  const key = ({ name, colour }) => h("span", {}, swatch(colour), name);
  fill(
    element,
    look.mistakes && h("p.mistakes", {}, frame.truth ? MISTAKES.map(key) : "This frame has no truth."),
    table("table.legend", ["Label", "Frame", "Video", "Conf."], labelRows(player)),
    h(
      "ul.flags",
      {},
      flags.map(([label, reason]) => h("li", {}, `${label}: ${reason}`)),
    ),
    video.objects && objectList(player),
  );
}

function labelRows(player) {
  const { video, run, frame, alone } = player;
  const labels = new Map(video.labels.map((label) => [label.id, label]));
  for (const id of [...(frame.regions?.parts.keys() ?? [])].map(labelOf)) labels.set(id, labels.get(id) ?? { id });
  const row = ({ id, share = 0, confidence }) => {
    const attributes = {
      title: "Show it alone",
      "aria-pressed": alone?.label === id,
      "data-id": `label-${id}`,
      onclick: () => player.isolate({ label: id }),
    };
    const here = frame.regions ? percent(frame.regions.share((code) => labelOf(code) === id)) : NONE;
    const cells = [h("button.plain", attributes, swatch(run.colours[id]), run.names[id]), here, percent(share)];
    return h(
      "tr",
      {},
      [...cells, fixed(confidence, 2)].map((cell) => h("td", {}, cell)),
    );
  };
  return [...labels.values()].sort((a, b) => !a.id - !b.id || (b.share ?? 0) - (a.share ?? 0)).map(row);
}

function objectList(player) {
  const { run, selected } = player;
  const chip = (code) => {
    const id = objectOf(code);
    const onclick = () => player.select(id === selected ? 0 : id);
    const attributes = { "aria-pressed": id === selected, "data-id": `object-${id}`, onclick };
    return h("button.chip", attributes, swatch(run.colours[labelOf(code)]), player.nameOf(code));
  };
  const chips = player.objectCodes().map(chip);
  return [
    h("h3", {}, "Objects on this frame"),
    h("div.chips.objects", {}, chips.length ? chips : h("small", {}, "None")),
  ];
}
