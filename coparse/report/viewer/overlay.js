// Colour a frame's regions, or its mistakes, onto a canvas.
import { labelOf, objectOf } from "viewer/regions.js";

const VOID = 255;
const DIMMED = ["#000000", 0.62];

export const MISTAKES = [
  { name: "false positive", colour: "#ff7a1a" },
  { name: "missed", colour: "#2f9bff" },
  { name: "another label", colour: "#f7f056" },
];

const rgba = (colour, opacity) =>
  new Uint32Array(
    Uint8Array.of(...colour.match(/\w\w/g).map((hex) => Number.parseInt(hex, 16)), 255 * opacity).buffer,
  )[0];

/** alone is null, {label} or {object}. */
export const isShown = (code, alone) => !alone || labelOf(code) === alone.label || objectOf(code) === alone.object;

/** Each region is filled, and outlined so that two objects of one label stay apart. */
export function paintRegions(canvas, regions, colours, { opacity, alone, selected }) {
  const styles = new Map();
  for (const code of regions.parts.keys()) {
    const colour = colours[labelOf(code)] ?? colours[0];
    let style = [rgba(colour, alone ? opacity / 2 : opacity), rgba(colour, Math.min(4 * opacity, 1))];
    if (selected && objectOf(code) === selected) style = [style[0], rgba("#ffffff", 1)];
    if (!labelOf(code)) style = [0, 0];
    styles.set(code, isShown(code, alone) ? style : [rgba(...DIMMED), rgba(...DIMMED)]);
  }
  const { codes, width } = regions;
  const rim = Math.ceil(Math.max(width, regions.height) / 600);
  paint(canvas, regions, (pixels) => {
    let [last, inside, edge] = [-1, 0, 0];
    for (let at = 0, x = 0; at < codes.length; at++, x = x + 1 === width ? 0 : x + 1) {
      const code = codes[at];
      if (code !== last) [inside, edge] = styles.get(code);
      last = code;
      const [up, down] = [at - rim * width, at + rim * width];
      const across = (x >= rim && codes[at - rim] !== code) || (x + rim < width && codes[at + rim] !== code);
      pixels[at] =
        across || (up >= 0 && codes[up] !== code) || (down < codes.length && codes[down] !== code) ? edge : inside;
    }
  });
}

/** Which of MISTAKES a pixel is, or -1. meant is its true label's id: 0 for none, and null if the run lacks it. */
function mistake(label, meant, only) {
  if (label === meant) return -1;
  if (only !== undefined) return label === only ? 0 : meant === only ? 1 : -1;
  return meant === 0 ? 0 : label === 0 ? 1 : 2;
}

/** truth holds true classes, and labels gives each class's label. With a label shown alone, the mistakes are its own. */
export function paintMistakes(canvas, regions, truth, labels, { alone }) {
  const colours = MISTAKES.map(({ colour }) => rgba(colour, 0.75));
  const { codes, width, height } = regions;
  paint(canvas, regions, (pixels) => {
    for (let y = 0; y < height; y++) {
      const row = Math.floor(((y + 0.5) * truth.height) / height) * truth.width;
      for (let x = 0; x < width; x++) {
        const value = truth.codes[row + Math.floor(((x + 0.5) * truth.width) / width)];
        const kind = value === VOID ? -1 : mistake(labelOf(codes[y * width + x]), labels[value], alone?.label);
        if (kind >= 0) pixels[y * width + x] = colours[kind];
      }
    }
  });
}

function paint(canvas, { width, height }, colour) {
  const image = new ImageData(width, height);
  colour(new Uint32Array(image.data.buffer));
  Object.assign(canvas, { width, height }).getContext("2d").putImageData(image, 0, 0);
}
