// The page round the views. A view is a function of (app, the address's values, a signal that fires when it closes).
//
// A source gives the run, from files or from a server:
//   card(video)                      the address of a video's small picture
//   places()                         [{video, index, object}], those most worth a look first
//   video(name)                      its details, as data.py lists them
//   picture(video, position)         an ImageBitmap
//   layers(video, position, look)    {regions, truth}
//   play(video, from, look, show, signal)   calls show(position, picture, layers) in time, until the end or the signal
import { fill, h, say } from "viewer/dom.js";
import { count, nearest } from "viewer/format.js";
import { gallery } from "viewer/gallery.js";
import { bind, button, showHelp } from "viewer/keys.js";
import { labels } from "viewer/labels.js";
import { Player } from "viewer/player.js";
import { currentRoute, go, link } from "viewer/route.js";
import { scores } from "viewer/scores.js";

export class App {
  /** Views that have a tab, by their name in the address. */
  tabs = {
    videos: { text: "Videos", key: "Shift+v", view: gallery },
    labels: { text: "Labels", key: "Shift+l", view: labels },
  };
  /** The videos' names, as the list last showed them. */
  listed = [];
  nextPlace = { key: "n", does: "The next place worth a look", run: () => this.#visitNext() };
  /** Called with each player before its first frame is shown. */
  onplayer = () => {};
  #visited = new Set();
  #closing = new AbortController();

  constructor(run, source) {
    Object.assign(this, { run, source, extras: h("div.row.extras"), nav: h("nav"), main: h("main") });
    if (run.metrics) this.tabs.scores = { text: "Scores", key: "Shift+s", view: scores };
  }

  start() {
    const { title, videos } = this.run;
    const help = { key: "?", does: "Show the keys", run: showHelp };
    const tabs = Object.entries(this.tabs).map(([name, { text, key }]) => ({ key, does: text, run: () => go(name) }));
    bind("Anywhere", [...tabs, this.nextPlace, help]);
    const frames = videos.reduce((sum, video) => sum + video.frames, 0);
    const about = h("small.about", {}, `${count(videos.length, "video")} · ${count(frames, "frame")}`);
    const header = h("header", {}, h("h1", {}, title), about, this.nav, this.extras, button(help, "?"));
    document.body.append(header, this.main);
    addEventListener("hashchange", () => this.show());
    addEventListener("unhandledrejection", (event) => {
      event.preventDefault();
      say(event.reason?.message ?? String(event.reason), true);
    });
    return this.show();
  }

  /** Open the view that the address names. */
  async show() {
    this.#closing.abort();
    this.#closing = new AbortController();
    const { signal } = this.#closing;
    const { view, values } = currentRoute();
    const tab = ([name, { text }]) => h("a", { href: link(name), "aria-current": name === view }, text);
    fill(this.nav, Object.entries(this.tabs).map(tab));
    const element = await (view === "video"
      ? this.#player(values, signal)
      : (this.tabs[view]?.view ?? gallery)(this, values, signal));
    if (signal.aborted) return;
    fill(this.main, element);
    scrollTo(0, 0);
  }

  async #player({ name, frame, object, label, mistakes }, signal) {
    const listed = this.run.videos.find((video) => video.name.toWellFormed() === name); // as an address holds it
    if (!listed) return h("p.page", {}, `The run has no video named "${name}".`);
    const video = await this.source.video(listed.name);
    if (signal.aborted) return null;
    const player = new Player(this, video, signal);
    Object.assign(player, { selected: Number(object ?? 0), alone: label ? { label: Number(label) } : null });
    if (mistakes && this.run.scored) player.look.mistakes = true;
    this.onplayer(player);
    if (frame) player.seekIndex(Number(frame));
    else if (mistakes && video.scored?.length) player.seek(video.scored[0]);
    else player.seek(nearest(video.confidences, 0));
    return player.element;
  }

  async #visitNext() {
    const nameOf = (place) => JSON.stringify([place.video, place.index]);
    const place = (await this.source.places()).find((each) => !this.#visited.has(nameOf(each)));
    if (!place) {
      this.#visited.clear();
      return say("You have seen every place on the list. Go on to start again.");
    }
    this.#visited.add(nameOf(place));
    go("video", { name: place.video, frame: place.index, object: place.object });
  }
}
