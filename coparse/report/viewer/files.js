// The report's source: the files in report/. From disk a page may load scripts, pictures and films, but not fetch.
import { h } from "viewer/dom.js";
import { nearest } from "viewer/format.js";
import { unpack } from "viewer/regions.js";

const lost = (name) => new Error(`Cannot load report/${name}. Keep the folder report/ beside report.html.`);

/** Wait for an element's event. */
const after = (element, event, name) =>
  new Promise((resolve, reject) => {
    element.addEventListener(event, () => resolve(element), { once: true });
    element.onerror = () => reject(lost(name));
  });

async function read(name) {
  const script = document.head.appendChild(h("script", { src: `report/${name}` }));
  return (await after(script, "load", name).finally(() => script.remove())).data;
}

export class Files {
  #film = Object.assign(h("video", { playsinline: true, preload: "auto" }), { muted: true });
  #ready = null;

  constructor(run) {
    this.run = run;
  }

  card(video) {
    return video.stem && `report/${video.stem}-card.jpg`;
  }

  places() {
    return this.run.places;
  }

  async video(name) {
    const { stem } = this.run.videos.find((video) => video.name === name);
    const [video, listed] = await Promise.all([read(`${stem}-details.js`), read(`${stem}.js`)]);
    const positions = new Map(video.indices.map((index, position) => [index, position]));
    const entries = [...listed, ...video.more].map((frame) => ({ ...frame, position: positions.get(frame.index) }));
    const frames = new Map(entries.map((frame) => [frame.position, frame])); // a picture takes the place of the film's
    const held = [...frames.keys()].sort((a, b) => a - b);
    if (video.film) {
      this.#ready = after(this.#film, "loadeddata", video.film);
      this.#film.src = `report/${video.film}`;
    }
    const scored = held.filter((position) => video.indices[position] in video.truth);
    return { ...video, frames, held, scored, filmed: entries.filter((frame) => "film" in frame) };
  }

  async picture(video, position) {
    const { picture, film } = video.frames.get(position);
    if (picture) return createImageBitmap(await after(h("img", { src: `report/${picture}` }), "load", picture));
    return createImageBitmap(await this.#seek(video, film));
  }

  async layers(video, position, look, frame = video.frames.get(position)) {
    const truth = look.mistakes && video.truth[frame.index];
    return { regions: await unpack(frame.regions), truth: truth && (await unpack(truth)) };
  }

  async play(video, from, look, show, signal) {
    const times = video.filmed.map((frame) => frame.film);
    const film = await this.#seek(
      video,
      (video.filmed.find((frame) => frame.position >= from) ?? video.filmed[0]).film,
    );
    if (signal.aborted) return;
    const stopped = new Promise((resolve) => {
      signal.addEventListener("abort", () => resolve(film.pause()));
      film.addEventListener("ended", () => resolve(), { signal });
    });
    film.playbackRate = look.speed;
    film.play().catch(() => {}); // a pause before it has started is no fault
    const presented = () => new Promise((resolve) => film.requestVideoFrameCallback((_, frame) => resolve(frame)));
    const present = async (frame) => {
      const [picture, layers] = [createImageBitmap(film), this.layers(video, frame.position, look, frame)];
      show(frame.position, await picture, await layers);
    };
    for (;;) {
      const shown = await Promise.race([stopped, presented()]);
      if (!shown) break;
      await present(video.filmed[nearest(times, shown.mediaTime)]);
    }
    if (!signal.aborted) await present(video.filmed.at(-1));
  }

  async #seek(video, time) {
    await this.#ready;
    this.#film.currentTime = time + 0.001;
    return after(this.#film, "seeked", video.film);
  }
}
