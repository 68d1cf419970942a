// The hints on the stage, and the one that is being drawn.
import { fill, h } from "viewer/dom.js";
import { clamp } from "viewer/format.js";

export class Drawing {
  #points = [];
  #draft = null;

  /** ondrawn gets {points} or {box} in pixels of the frame, with the frame's number. */
  constructor(player, ondrawn) {
    Object.assign(this, { player, ondrawn, element: h("svg.hints", { preserveAspectRatio: "none" }) });
    player.stage.sheet.append(this.element);
    player.addEventListener("change", () => this.#draw());
  }

  /** A tool for the stage. shape is "stroke" or "box", and a stroke with no length is a click. */
  tool(shape, colour) {
    const add = (point) => {
      if (!this.#points.length) return;
      this.#points = [...(shape === "box" ? this.#points.slice(0, 1) : this.#points), this.#pixel(point)];
      const [[x0, y0], [x1, y1]] = this.#points;
      const path = shape === "box" ? `M${x0} ${y0}H${x1}V${y1}H${x0}z` : `M${this.#points.join(" ")}`;
      this.#draft = { kind: shape, path, colour: colour() };
      this.#draw();
    };
    const cancel = () => {
      [this.#points, this.#draft] = [[], null];
      this.#draw();
    };
    const start = (point) => {
      const { player } = this;
      if (player.playing) return player.seek(player.frame.position);
      const inside = player.frame.regions?.at(point) !== undefined;
      if (player.frame.size && (inside || shape === "box")) this.#points = [this.#pixel(point)];
    };
    const end = async (point, moved) => {
      add(point);
      const points = this.#points;
      this.#points = [];
      if (!points.length || (shape === "box" && !moved)) return cancel();
      const drawn = shape === "box" ? { box: points.flat() } : { points: moved ? points : points.slice(0, 1) };
      await this.ondrawn({ ...drawn, frame: this.player.index }).finally(() => this.#points.length || cancel());
    };
    return { start, move: add, end, cancel };
  }

  #pixel({ x, y }) {
    const [width, height] = this.player.frame.size;
    return [clamp(x * width, 0, width - 0.01), clamp(y * height, 0, height - 0.01)];
  }

  #draw() {
    const { frame, run, look } = this.player;
    if (frame.size) this.element.setAttribute("viewBox", `0 0 ${frame.size.join(" ")}`);
    const kept = (look.hidden ? [] : (frame.hints ?? [])).map((hint) => ({
      ...hint,
      colour: hint.label ? run.colours[hint.label] : "#000",
    }));
    const shape = ({ kind, path, colour }) => [
      h(`path.${kind}.rim`, { d: path }),
      h(`path.${kind}`, { d: path, stroke: colour }),
    ];
    fill(this.element, kept.map(shape), this.#draft && shape(this.#draft));
  }
}
