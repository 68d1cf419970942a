// The review's source: the server. app.js says what a source gives.
import { unpack } from "viewer/regions.js";

const MOVING_SIDE = 1280; // frames that are only played need no more

function address(path, values) {
  return `api/${path}?${new URLSearchParams(Object.entries(values).filter(([, value]) => value != null))}`;
}

/** GET, or POST if there is a body. A refusal is thrown with the server's own words. */
export async function request(path, values = {}, body = undefined) {
  const post = { method: "POST", headers: { "Content-Type": "application/json" }, body: JSON.stringify(body) };
  const response = await fetch(address(path, values), body && post).catch(() => {
    throw new Error("The server does not answer. Your edits are on disk: start `coparse review` again.");
  });
  if (!response.ok) throw new Error(await response.text());
  return response.headers.get("Content-Type") === "application/json" ? response.json() : response.blob();
}

export class Server {
  #last = {};

  constructor(run) {
    this.run = run;
    this.numbers = new Map(run.videos.map((video, number) => [video.name, number]));
  }

  card(video) {
    return address("card", { video: this.numbers.get(video.name) });
  }

  places() {
    return request("places");
  }

  async video(name) {
    const number = this.numbers.get(name);
    return { ...(await request("video", { video: number })), number };
  }

  /** The last one is kept, since an action changes only the layers. */
  async picture(video, position, side = null) {
    const values = { video: video.number, index: video.indices[position], side };
    const key = JSON.stringify(values);
    if (this.#last.key === key) return this.#last.picture;
    const picture = await createImageBitmap(await request("picture", values));
    this.#last = { key, picture };
    return picture;
  }

  async layers(video, position, look, side = null) {
    const values = { video: video.number, index: video.indices[position], side, truth: look.mistakes };
    const { regions, truth, classes, ...rest } = await request("layers", values);
    if (classes) this.run.truth = classes;
    return { ...rest, regions: await unpack(regions), truth: truth && (await unpack(truth)) };
  }

  /** Frames that would come too late are skipped. */
  async play(video, from, look, show, signal) {
    const { times } = video;
    const started = performance.now();
    const now = () => times[from] + ((performance.now() - started) / 1000) * look.speed;
    for (let position = from; position < times.length && !signal.aborted; position++) {
      while (position + 1 < times.length && times[position + 1] <= now()) position++;
      const loading = [this.picture(video, position, MOVING_SIDE), this.layers(video, position, look, MOVING_SIDE)];
      const [picture, layers] = await Promise.all(loading);
      await new Promise((resolve) => setTimeout(resolve, (1000 * (times[position] - now())) / look.speed));
      show(position, picture, layers);
    }
  }
}
