// Starts the review: the viewer, with the server as its source and the tools on top.
import { bar } from "review/bar.js";
import { checking } from "review/checking.js";
import { Editing } from "review/editing.js";
import { request, Server } from "review/server.js";
import { Session } from "review/session.js";
import { App } from "viewer/app.js";

const run = await request("run");
const app = new App(run, new Server(run));
const session = new Session(app);
await session.poll();
app.extras.append(...bar(session));
app.tabs.check = { text: "Check cover", key: "Shift+c", view: (_app, _values, signal) => checking(session, signal) };
app.onplayer = (player) => {
  session.player = player;
  player.signal.addEventListener("abort", () => {
    session.player = null;
  });
  new Editing(session, player);
};
app.start();
