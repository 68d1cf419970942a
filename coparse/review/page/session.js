// The editor's state, kept in step with the server, and so with other tabs. It fires "status" after each answer.
import { request } from "review/server.js";
import { say } from "viewer/dom.js";

const [BUSY, IDLE] = [250, 1000]; // milliseconds between two looks

export class Session extends EventTarget {
  /** The player that is open, if any. */
  player = null;
  status = null;
  lost = false;
  #queue = Promise.resolve();
  #timer = null;

  constructor(app) {
    super();
    this.app = app;
  }

  /** Send an action, after those before it. One that names an object holds only for the state that was seen. */
  act(action) {
    return this.#send("action", () => (action.object ? { ...action, revision: this.status.revision } : action));
  }

  start(task) {
    return this.#send("task", () => task);
  }

  stop() {
    return this.#send("stop", () => ({}));
  }

  async poll() {
    try {
      await this.#send("status", () => undefined);
    } catch (error) {
      if (!this.lost) say(error.message, true);
      this.lost = true;
      this.dispatchEvent(new Event("status"));
    }
  }

  #send(path, body) {
    const sent = this.#queue.then(async () => {
      clearTimeout(this.#timer);
      const { player } = this;
      try {
        await this.#take(await request(path, { video: player?.video.number }, body()), player);
      } finally {
        this.#timer = setTimeout(() => this.poll(), this.status?.busy || this.status?.task?.running ? BUSY : IDLE);
      }
    });
    this.#queue = sent.catch(() => {});
    return sent;
  }

  async #take(status, player) {
    const { app, status: before } = this;
    if (before && before.run !== status.run) Object.assign(app.run, await request("run"), { truth: app.run.truth });
    Object.assign(app.run, status.legend);
    [this.status, this.lost] = [status, false];
    if (status.error && status.error !== before?.error) say(status.error, true);
    if (player && player.stamp !== status.stamp) {
      player.stamp = status.stamp;
      player.load();
      app.source.video(player.video.name).then((video) => player.update(video));
    }
    this.dispatchEvent(new Event("status"));
  }
}
