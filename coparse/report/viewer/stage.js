// The picture with its layers, which can be zoomed and dragged. Points are {x, y} in fractions of the frame.
import { h } from "viewer/dom.js";
import { clamp } from "viewer/format.js";

const MOST_ZOOM = 40;
const CLICK = 4; // screen pixels that a click may stray

export class Stage {
  /** What the main button does in place of dragging: {start(point), move(point), end(point, moved), cancel()}. */
  tool = null;
  onpoint = () => {};
  onpick = () => {};
  zoom = 1;
  #centre = { x: 0.5, y: 0.5 };
  #pointers = new Map();
  #press = null;

  constructor(signal) {
    this.picture = h("canvas.picture");
    this.overlay = h("canvas.overlay");
    this.names = h("div.names");
    this.sheet = h("div.sheet", {}, this.picture, this.overlay, this.names);
    this.element = h(
      "div.stage",
      {
        onpointerdown: (event) => this.#down(event),
        onpointermove: (event) => this.#move(event),
        onpointerup: (event) => this.#up(event),
        onpointercancel: (event) => this.#up(event),
        onpointerleave: (event) => event.pointerType === "mouse" && this.onpoint(null),
        oncontextmenu: (event) => event.preventDefault(),
        onwheel: (event) => {
          event.preventDefault();
          this.magnify(Math.exp(-clamp(event.deltaY, -60, 60) / 300), this.#point(event));
        },
      },
      this.sheet,
    );
    const observer = new ResizeObserver(() => this.#place());
    observer.observe(this.element);
    signal.addEventListener("abort", () => observer.disconnect());
  }

  /** A film's picture may have one more line than its frame, so the frame's own size is given. */
  show(picture, { width, height } = picture) {
    const resized = this.picture.width !== width || this.picture.height !== height;
    if (resized) Object.assign(this.picture, { width, height });
    const padded = picture.width - width <= 1 && picture.width >= width;
    const [across, down] = padded ? [picture.width, picture.height] : [width, height];
    this.picture.getContext("2d").drawImage(picture, 0, 0, across, down);
    this.element.style.setProperty("--aspect", width / height);
    this.sheet.classList.add("ready");
    if (resized) this.#place();
  }

  /** Zoom by a factor, keeping one point where it is. */
  magnify(factor, fixed = this.#centre) {
    const zoom = clamp(this.zoom * factor, 1, MOST_ZOOM);
    const towards = (axis) => fixed[axis] + ((this.#centre[axis] - fixed[axis]) * this.zoom) / zoom;
    this.lookAt({ x: towards("x"), y: towards("y") }, zoom);
  }

  lookAt(centre, zoom) {
    [this.#centre, this.zoom] = [centre, zoom];
    this.#place();
  }

  #place() {
    const [room, headroom] = [this.element.clientWidth, this.element.clientHeight];
    if (!room) return;
    const scale = this.zoom * Math.min(room / this.picture.width, headroom / this.picture.height);
    const [width, height] = [scale * this.picture.width, scale * this.picture.height];
    const within = (value, seen) => (seen >= 1 ? 0.5 : clamp(value, seen / 2, 1 - seen / 2));
    this.#centre = { x: within(this.#centre.x, room / width), y: within(this.#centre.y, headroom / height) };
    Object.assign(this.sheet.style, {
      width: `${width}px`,
      height: `${height}px`,
      left: `${room / 2 - this.#centre.x * width}px`,
      top: `${headroom / 2 - this.#centre.y * height}px`,
    });
    this.sheet.classList.toggle("close", scale > 6);
  }

  #point({ clientX, clientY }) {
    const { left, top, width, height } = this.sheet.getBoundingClientRect();
    return { x: (clientX - left) / width, y: (clientY - top) / height };
  }

  #down(event) {
    this.element.setPointerCapture(event.pointerId);
    this.#pointers.set(event.pointerId, event);
    this.#press?.tool?.cancel();
    const lone = this.#pointers.size === 1 && event.button === 0;
    this.#press = { event, moved: !lone, tool: lone ? this.tool : null };
    this.#press.tool?.start(this.#point(event));
  }

  #move(event) {
    this.onpoint(this.#point(event), event);
    const last = this.#pointers.get(event.pointerId);
    if (!last || !this.#press) return;
    this.#pointers.set(event.pointerId, event);
    this.#press.moved ||= distance(event, this.#press.event) > CLICK;
    if (this.#press.tool) return this.#press.tool.move(this.#point(event));
    const other = [...this.#pointers.values()].find((each) => each !== event);
    if (other) return this.magnify(distance(event, other) / (distance(last, other) || 1), this.#point(other));
    const [from, to] = [this.#point(last), this.#point(event)];
    this.lookAt({ x: this.#centre.x + from.x - to.x, y: this.#centre.y + from.y - to.y }, this.zoom);
  }

  #up(event) {
    this.#pointers.delete(event.pointerId);
    const press = this.#press;
    this.#press = null;
    if (!press || event.type === "pointercancel") return press?.tool?.cancel();
    this.onpoint(this.#point(event), event);
    if (press.tool) press.tool.end(this.#point(event), press.moved);
    else if (!press.moved) this.onpick(this.#point(event));
  }
}

const distance = (one, other) => Math.hypot(one.clientX - other.clientX, one.clientY - other.clientY);
