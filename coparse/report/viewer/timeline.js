// Lanes for doubt, hints, objects and shares, on one axis of positions. Their scales are the same for every video.
import { fill, h } from "viewer/dom.js";
import { clamp } from "viewer/format.js";

const BARS = 400;
const TICKS = [0.01, 0.25, 1];

/** Shares are drawn by their square root, so that small things can be seen. */
const level = (share) => 100 - 100 * Math.sqrt(share);
const chart = (...shapes) => h("svg", { viewBox: "0 0 100 100", preserveAspectRatio: "none" }, shapes);

export class Timeline {
  constructor(player) {
    this.player = player;
    this.lanes = h("div.lanes");
    this.cursor = h("i.cursor");
    this.axis = h("div.axis", {}, this.cursor);
    const seek = (event) => {
      const { left, width } = this.axis.getBoundingClientRect();
      const frames = player.video.indices.length;
      player.seek(clamp(Math.floor(((event.clientX - left) / width) * frames), 0, frames - 1));
    };
    const onpointerdown = (event) => {
      if (!event.target.closest(".track")) return;
      const object = event.target.closest("[data-object]")?.dataset.object;
      if (object) player.select(Number(object));
      this.element.setPointerCapture(event.pointerId);
      seek(event);
    };
    const onpointermove = (event) => this.element.hasPointerCapture(event.pointerId) && seek(event);
    this.element = h("div.timeline", { onpointerdown, onpointermove }, this.lanes, this.axis);
  }

  mark(position) {
    this.cursor.style.left = this.#at(position + 0.5);
  }

  draw() {
    const { hints, indices, objects } = this.player.video;
    this.element.hidden = indices.length < 2;
    const scrolled = this.lanes.querySelector(".objects")?.scrollTop;
    const tracks = h(
      "div.objects",
      {},
      (objects ?? []).map((object) => this.#object(object)),
    );
    fill(this.lanes, this.#doubt(), hints && this.#hints(hints), tracks, this.#shares());
    tracks.scrollTop = scrolled;
  }

  #at(position) {
    return `${(100 * position) / this.player.video.indices.length}%`;
  }

  #doubt() {
    const { confidences } = this.player.video;
    const bars = Array(Math.min(confidences.length, BARS)).fill(0);
    confidences.forEach((confidence, position) => {
      const bar = Math.floor((position * bars.length) / confidences.length);
      bars[bar] = Math.max(bars[bar], 1 - confidence);
    });
    const steps = bars.map((doubt) => `V${level(doubt)}h${100 / bars.length}`).join("");
    return lane("div.lane.doubt", "Doubt", chart(h("path", { d: `M0 100${steps}V100z` })));
  }

  #hints(hints) {
    const { video, run } = this.player;
    const mark = ({ index, label }) =>
      h("i", { style: { left: this.#at(video.indices.indexOf(index) + 0.5), background: run.colours[label] } });
    return lane("div.lane.hinted", "Hints", hints.map(mark));
  }

  #object({ id, label, spans }) {
    const { run, selected } = this.player;
    const background = run.colours[label];
    const bar = ([first, last]) =>
      h("i", { "data-object": id, style: { left: this.#at(first), width: this.#at(last - first + 1), background } });
    return lane(id === selected ? "div.lane.chosen" : "div.lane", `${run.names[label]} ${id}`, spans.map(bar));
  }

  #shares() {
    const { video, run, alone } = this.player;
    const line = ({ id, series }) => {
      const points = series.map((share, at) => `${(100 * (at + 0.5)) / series.length} ${level(share)}`);
      const opacity = alone?.label && alone.label !== id ? 0.15 : 1;
      return h("path", { d: `M${points.join("L")}`, stroke: run.colours[id], opacity });
    };
    const rules = TICKS.map((share) => h("line", { x2: 100, y1: level(share), y2: level(share) }));
    const ticks = TICKS.map((share) => h("small", { style: { top: `${level(share)}%` } }, `${100 * share}%`));
    const lines = video.labels.filter((label) => label.id).map(line);
    return lane("div.lane.shares", "Share", [chart(rules, lines), ticks]);
  }
}

const lane = (selector, name, content) =>
  h(selector, {}, h("span", { title: name }, name), h("div.track", {}, content));
