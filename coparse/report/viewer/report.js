// Starts report.html.
import { App } from "viewer/app.js";
import { h } from "viewer/dom.js";
import { Files } from "viewer/files.js";

const run = JSON.parse(document.getElementById("summary").textContent);
const app = new App(run, new Files(run));
app.extras.append(
  h("small", {}, "To correct it: ", h("code", {}, "coparse review")),
  h("a", { href: "cover.csv" }, "cover.csv"),
  h("a", { href: "run.json" }, "Settings"),
);
app.start();
