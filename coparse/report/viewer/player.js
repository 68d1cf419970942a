// One video, a frame at a time. A position is a frame's place in video.indices, which holds its number in the source.
// It fires "change" after each drawing, and "pick" before a click selects, which a listener may prevent.
import { Controls } from "viewer/controls.js";
import { fill, h, say } from "viewer/dom.js";
import { clamp, nearest } from "viewer/format.js";
import { drawLegend } from "viewer/legend.js";
import { isShown, paintMistakes, paintRegions } from "viewer/overlay.js";
import { labelOf, objectOf } from "viewer/regions.js";
import { amend } from "viewer/route.js";
import { Stage } from "viewer/stage.js";
import { Timeline } from "viewer/timeline.js";

const NAMED = 0.004; // the least share of the frame on which a name is written
const look = { opacity: 0.45, hidden: false, names: true, mistakes: false, speed: 1 }; // kept from video to video

export class Player extends EventTarget {
  look = look;
  position = 0;
  /** What is on the stage: {position, regions, truth}. It lags behind position while a frame loads. */
  frame = {};
  selected = 0;
  alone = null;
  pointer = null;
  playing = null;
  /** Settles once the frame that is loading has been shown. */
  loading = null;
  #outdated = false;

  constructor(app, video, signal) {
    super();
    Object.assign(this, { app, video, signal, stage: new Stage(signal), tip: h("p.tip", { hidden: true }) });
    this.timeline = new Timeline(this);
    this.controls = new Controls(this);
    this.legend = h("section");
    this.side = h("aside", {}, this.legend);
    this.stage.element.append(this.tip);
    this.stage.onpoint = (point, event) => this.#point(point, event);
    this.stage.onpick = (point) => this.#pick(point);
    const { heading, transport, display } = this.controls;
    this.side.append(display);
    const screen = h("div.screen", {}, heading, this.stage.element, transport, this.timeline.element);
    this.element = h("div.player", {}, screen, this.side);
    this.timeline.draw();
    signal.addEventListener("abort", () => this.playing?.abort());
  }

  get run() {
    return this.app.run;
  }

  /** The source's number for the frame on the stage. */
  get index() {
    return this.video.indices[this.frame.position ?? this.position];
  }

  /** The positions that can be shown. The report of a long video holds only some. */
  get held() {
    return this.video.held ?? [...this.video.indices.keys()];
  }

  nameOf(code) {
    const name = this.run.names[labelOf(code)] ?? "";
    return objectOf(code) ? `${name} ${objectOf(code)}` : name;
  }

  objectCodes() {
    return [...(this.frame.regions?.parts.keys() ?? [])].filter(objectOf).sort((a, b) => a - b);
  }

  seek(position) {
    this.pause();
    const { held } = this;
    this.#arrive(held[nearest(held, position)]);
    return this.load();
  }

  seekIndex(index) {
    const loaded = this.seek(nearest(this.video.indices, index));
    if (this.video.indices[this.position] !== index)
      say(`Frame ${index} is not among those here. This is the nearest.`);
    return loaded;
  }

  step(frames) {
    const { held } = this;
    this.seek(held[clamp(nearest(held, this.position) + frames, 0, held.length - 1)]);
  }

  play() {
    if (this.playing || this.video.indices.length < 2) return;
    this.playing = new AbortController();
    const { signal } = this.playing;
    const from = this.position === this.held.at(-1) ? 0 : this.position;
    const show = (position, picture, layers) => {
      if (signal.aborted) return;
      this.#arrive(position);
      this.#show(position, picture, layers);
    };
    this.controls.draw();
    this.app.source
      .play(this.video, from, look, show, signal)
      .finally(() => signal.aborted || this.seek(this.position));
  }

  pause() {
    this.playing?.abort();
    this.playing = null;
  }

  select(object) {
    this.selected = object;
    if (this.alone?.object) this.alone = object ? { object } : null;
    this.timeline.draw();
    this.draw();
  }

  /** Show {label} or {object} alone, or everything if it is alone already. */
  isolate(part) {
    this.alone = part && (part.label !== this.alone?.label || part.object !== this.alone?.object) ? part : null;
    this.timeline.draw();
    this.draw();
  }

  /** Take new details of the same video. */
  update(video) {
    this.video = video;
    this.timeline.draw();
    this.draw();
  }

  /** Load the frame at the position. One load runs at a time, and frames that are passed meanwhile are skipped. */
  load() {
    this.#outdated = true;
    this.element.setAttribute("aria-busy", true);
    this.loading ??= this.#catchUp().finally(() => {
      this.loading = null;
      this.element.removeAttribute("aria-busy");
    });
    return this.loading;
  }

  draw(passing = false) {
    const { regions, truth } = this.frame;
    const { overlay, names } = this.stage;
    const style = { opacity: look.opacity, alone: this.alone, selected: this.selected };
    const mistakes = look.mistakes && truth;
    overlay.hidden = look.hidden || !regions;
    names.hidden = overlay.hidden || !look.names || Boolean(mistakes || this.playing);
    if (mistakes) paintMistakes(overlay, regions, truth, this.run.truth.labels, style);
    else if (!overlay.hidden) paintRegions(overlay, regions, this.run.colours, style);
    if (!names.hidden)
      fill(
        names,
        [...regions.parts].map(([code, part]) => this.#name(code, part)),
      );
    if (!(passing && this.legend.matches(":hover"))) drawLegend(this.legend, this); // or its buttons could not be clicked
    this.controls.draw();
    this.#point(this.pointer);
    this.dispatchEvent(new Event("change"));
  }

  async #catchUp() {
    while (this.#outdated && !this.playing && !this.signal.aborted) {
      this.#outdated = false;
      await this.#load(this.position);
    }
  }

  /** Labels that have to be painted first may take a while, and then the picture is shown without them. */
  async #load(position) {
    const { source } = this.app;
    const picture = source.picture(this.video, position);
    const bare = async () => position === this.frame.position || this.#show(position, await picture, {});
    const timer = setTimeout(bare, 250);
    const loaded = Promise.all([picture, source.layers(this.video, position, look)]);
    const [shown, layers] = await loaded.finally(() => clearTimeout(timer));
    if (this.playing || this.signal.aborted) return;
    this.#show(position, shown, layers);
    if (!this.#outdated) amend({ frame: this.index, object: null, label: null, mistakes: null });
  }

  #show(position, picture, layers) {
    this.frame = { position, ...layers };
    this.stage.show(picture, layers.regions);
    this.draw(Boolean(this.playing));
  }

  #arrive(position) {
    this.position = position;
    this.timeline.mark(position);
    this.controls.draw();
  }

  #name(code, { pixels }) {
    const { regions } = this.frame;
    const large = pixels > NAMED * regions.codes.length || (this.selected && objectOf(code) === this.selected);
    if (!labelOf(code) || !large || !isShown(code, this.alone)) return null;
    const { x, y } = regions.middle(code);
    return h("span", { style: { left: `${100 * x}%`, top: `${100 * y}%` } }, this.nameOf(code));
  }

  #point(point, event) {
    this.pointer = point;
    const code = point ? this.frame.regions?.at(point) : undefined;
    this.tip.hidden = code === undefined;
    if (this.tip.hidden) return;
    const truly = this.frame.truth && this.run.truth?.names[this.frame.truth.at(point)];
    this.tip.textContent = truly ? `${this.nameOf(code)} · truly ${truly}` : this.nameOf(code);
    if (!event) return;
    const { left, top, width } = this.stage.element.getBoundingClientRect();
    this.tip.style.left = `${Math.min(event.clientX - left + 14, width - this.tip.offsetWidth)}px`;
    this.tip.style.top = `${Math.max(event.clientY - top - 34, 0)}px`;
  }

  #pick(point) {
    const detail = objectOf(this.frame.regions?.at(point) ?? 0);
    if (this.dispatchEvent(new CustomEvent("pick", { detail, cancelable: true }))) this.select(detail);
  }
}
