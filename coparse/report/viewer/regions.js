// A frame's labels and objects. A pixel's code is its label + 256 * its object, as regions.py packs it.

export const labelOf = (code) => code & 255;
export const objectOf = (code) => code >>> 8;

export async function unpack(packed) {
  const bytes = Uint8Array.from(atob(packed), (character) => character.charCodeAt(0));
  const inflated = new Blob([bytes]).stream().pipeThrough(new DecompressionStream("deflate"));
  return new Regions(new Uint32Array(await new Response(inflated).arrayBuffer()));
}

class Regions {
  constructor(values) {
    [this.width, this.height] = values;
    const runs = (values.length - 2) / 2;
    this.codes = new Uint32Array(this.width * this.height);
    /** By code: its pixels, and a point inside it for its name. */
    this.parts = new Map();
    for (let run = 0, start = 0; run < runs; run++) {
      const [code, length] = [values[2 + run], values[2 + runs + run]];
      this.codes.fill(code, start, start + length);
      if (!this.parts.has(code)) this.parts.set(code, { pixels: 0, runs: [] });
      this.parts.get(code).pixels += length;
      this.parts.get(code).runs.push([start, length]);
      start += length;
    }
  }

  /** The code at a point, given in fractions of the frame, or undefined outside it. */
  at({ x, y }) {
    if (x < 0 || y < 0 || x >= 1 || y >= 1) return undefined;
    return this.codes[Math.floor(y * this.height) * this.width + Math.floor(x * this.width)];
  }

  /** The share of the frame whose codes pass a test. */
  share(test) {
    return [...this.parts].reduce((sum, [code, part]) => sum + (test(code) ? part.pixels : 0), 0) / this.codes.length;
  }

  /** The middle of the widest run on the row that halves a region, in fractions of the frame. */
  middle(code) {
    const { pixels, runs } = this.parts.get(code);
    let [run, left] = [0, pixels >> 1];
    while (left >= runs[run][1]) left -= runs[run++][1];
    const row = Math.floor((runs[run][0] + left) / this.width);
    const [from, to] = runs
      .map(([first, size]) => [
        Math.max(first - row * this.width, 0),
        Math.min(first + size - row * this.width, this.width),
      ])
      .reduce((best, each) => (each[1] - each[0] > best[1] - best[0] ? each : best));
    return { x: (from + to) / 2 / this.width, y: (row + 0.5) / this.height };
  }
}
