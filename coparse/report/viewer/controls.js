// The player's buttons and keys.
import { h, select } from "viewer/dom.js";
import { clamp, clock, count, fixed } from "viewer/format.js";
import { bind, button } from "viewer/keys.js";
import { labelOf, objectOf } from "viewer/regions.js";
import { go } from "viewer/route.js";

const SPEEDS = [0.25, 1, 4, 16];

export class Controls {
  constructor(player) {
    this.player = player;
    const [moves, views] = [this.#moves(), this.#views()];
    bind("Looking", Object.values(views), player.signal);
    bind("Moving", Object.values(moves), player.signal);
    const { video, look, run, app } = player;
    this.about = h("small");
    this.heading = h(
      "div.row.heading",
      {},
      h("h2.name", {}, video.name),
      this.about,
      h("span.grow"),
      button(moves.previous, "‹"),
      button(moves.next, "›"),
      button(app.nextPlace, "Next to check"),
    );
    this.play = button(moves.play, "Play", "button.play");
    this.number = h("input.number", { type: "number", min: 0, "aria-label": "Frame", onchange: () => this.#typed() });
    this.clock = h("small.clock");
    const speeds = SPEEDS.map((speed) => [speed, `${speed}×`]);
    this.speed = select(
      { "aria-label": "Speed", onchange: () => this.#pace(Number(this.speed.value)) },
      speeds,
      look.speed,
    );
    const moving = [button(moves.back, "◂"), this.play, button(moves.on, "▸"), h("label", {}, "Frame ", this.number)];
    this.transport = h(
      "div.row.transport",
      {},
      video.indices.length > 1 && [moving, this.clock, this.speed],
      h("span.grow"),
      h("span.joined", {}, button(views.out, "−"), button(views.fit, "Fit"), button(views.in, "+")),
    );
    const oninput = () => this.#set({ opacity: this.opacity.value / 100 });
    this.opacity = h("input.grow", { type: "range", min: 0, max: 100, oninput });
    this.switches = { hidden: button(views.hide, "Hide"), names: button(views.names, "Names") };
    if (run.scored) this.switches.mistakes = button(views.mistakes, "Mistakes");
    this.alone = button(views.alone, "Alone");
    this.display = h(
      "section",
      {},
      h("label.row", {}, "Opacity", this.opacity),
      h("div.row", {}, Object.values(this.switches), this.alone),
    );
  }

  draw() {
    const { video, position, look, playing, alone } = this.player;
    const name = video.names ? ` · ${video.names[position]}` : "";
    const frames = video.indices.length > 1 ? `${count(video.indices.length, "frame")}${name} · ` : "";
    this.about.textContent = `${frames}confidence ${fixed(video.confidences[position], 2)}`;
    this.play.textContent = playing ? "Pause" : "Play";
    if (document.activeElement !== this.number) this.number.value = video.indices[position];
    this.clock.textContent = `of ${video.indices.at(-1)} · ${clock(video.times[position])}`;
    this.opacity.value = 100 * look.opacity;
    this.alone.setAttribute("aria-pressed", Boolean(alone));
    for (const [option, each] of Object.entries(this.switches)) each.setAttribute("aria-pressed", look[option]);
  }

  #moves() {
    const { player } = this;
    const neighbour = (step) => {
      const names = player.app.listed.includes(player.video.name)
        ? player.app.listed
        : player.run.videos.map((v) => v.name);
      go("video", { name: names.at((names.indexOf(player.video.name) + step) % names.length) });
    };
    const faster = () => this.#pace(SPEEDS[(SPEEDS.indexOf(player.look.speed) + 1) % SPEEDS.length]);
    return {
      play: {
        key: "Space",
        does: "Play or pause",
        run: () => (player.playing ? player.seek(player.position) : player.play()),
      },
      back: { key: "ArrowLeft", does: "One frame back", run: () => player.step(-1) },
      on: { key: "ArrowRight", does: "One frame on", run: () => player.step(1) },
      farBack: { key: "Shift+ArrowLeft", does: "Ten frames back", run: () => player.step(-10) },
      farOn: { key: "Shift+ArrowRight", does: "Ten frames on", run: () => player.step(10) },
      first: { key: "Home", does: "First frame", run: () => player.seek(0) },
      last: { key: "End", does: "Last frame", run: () => player.seek(player.video.indices.length - 1) },
      type: { key: "g", does: "Go to a frame by its number", run: () => this.number.select() },
      speed: { key: "f", does: "Change the speed", run: faster },
      previous: { key: "[", does: "Previous video", run: () => neighbour(-1) },
      next: { key: "]", does: "Next video", run: () => neighbour(1) },
    };
  }

  #views() {
    const { player } = this;
    const { look, stage } = player;
    const fade = (step) => this.#set({ opacity: clamp(look.opacity + step, 0, 1) });
    const zoom = (factor) => stage.magnify(factor, player.pointer ?? undefined);
    const clear = () => {
      player.isolate(null);
      player.select(0);
    };
    const nextObject = () => {
      const ids = player.objectCodes().map(objectOf);
      player.select(ids[ids.indexOf(player.selected) + 1] ?? 0);
    };
    const mistakes = () => {
      look.mistakes = !look.mistakes;
      player.load();
    };
    return {
      in: { key: "+", does: "Zoom in", run: () => zoom(1.5) },
      unshifted: { key: "=", run: () => zoom(1.5) },
      out: { key: "-", does: "Zoom out", run: () => zoom(1 / 1.5) },
      fit: { key: "0", does: "Fit the frame", run: () => zoom(0) },
      alone: { key: "o", does: "Show the selected object, or the label pointed at, alone", run: () => this.#isolate() },
      object: { key: "k", does: "Select the next object", run: nextObject },
      clear: { key: "Escape", does: "Select nothing, and show everything", run: clear },
      hide: { key: "h", does: "Hide the labels", run: () => this.#set({ hidden: !look.hidden }) },
      names: { key: "i", does: "Write names on the picture", run: () => this.#set({ names: !look.names }) },
      fainter: { key: ",", does: "Fainter labels", run: () => fade(-0.15) },
      stronger: { key: ".", does: "Stronger labels", run: () => fade(0.15) },
      ...(player.run.scored && { mistakes: { key: "m", does: "Show the mistakes against the truth", run: mistakes } }),
    };
  }

  /** With nothing selected or pointed at, each press takes the video's next label. */
  #isolate() {
    const { player } = this;
    const code = player.pointer ? player.frame.regions?.at(player.pointer) : undefined;
    if (player.selected) return player.isolate({ object: player.selected });
    if (code !== undefined) return player.isolate(player.alone ? null : { label: labelOf(code) });
    const labels = player.video.labels.map((label) => label.id).filter(Boolean);
    const label = labels[labels.indexOf(player.alone?.label) + 1];
    player.isolate(label && { label });
  }

  #set(options) {
    Object.assign(this.player.look, options);
    this.player.draw();
  }

  #pace(speed) {
    this.player.look.speed = this.speed.value = speed;
    this.speed.blur();
    if (!this.player.playing) return;
    this.player.pause();
    this.player.play();
  }

  #typed() {
    const index = this.number.valueAsNumber;
    this.number.blur();
    if (Number.isInteger(index)) this.player.seekIndex(index);
    else this.draw();
  }
}
