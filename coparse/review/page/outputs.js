// Dialogs that make a data set or videos from the run.
import { dialog, h, select, swatch } from "viewer/dom.js";

const field = (text, control) => h("label.field", {}, h("span", {}, text), control);
const tick = (attributes, ...text) => h("label.tick", {}, h("input", { type: "checkbox", ...attributes }), text);
const number = (name, value, limits) => h("input", { type: "number", name, value, required: true, ...limits });
const menu = (name, choices) =>
  select(
    { name, autofocus: true },
    choices.map((choice) => [choice, choice]),
  );

/** task turns the form's values into what the server is to do. */
function ask(session, title, fields, task) {
  const onsubmit = async (event) => {
    event.preventDefault();
    await session.start(task(new FormData(event.target)));
    box.close();
  };
  const note = h("small.grow", {}, "Your edits are saved first. The result goes into the run's exports/.");
  const box = dialog(title, h("form", { onsubmit }, fields, h("div.row", {}, note, h("button.main", {}, "Start"))));
}

export function exportDialog(session) {
  const fields = [
    field("Format", menu("format", session.app.run.formats)),
    field("Keep every n-th frame", number("every", 1, { min: 1 })),
    field("Share of videos for validation", number("val", 0, { min: 0, max: 1, step: "any" })),
    field("Least confidence of a pixel", number("min_confidence", 0, { min: 0, max: 1, step: "any" })),
    tick({ name: "images", checked: true }, "Add the frames"),
  ];
  ask(session, "Export a data set", fields, (form) => ({
    task: "export",
    format: form.get("format"),
    images: form.has("images"),
    ...Object.fromEntries(["every", "val", "min_confidence"].map((name) => [name, Number(form.get(name))])),
  }));
}

export function renderDialog(session) {
  const { player } = session;
  const { run } = session.app;
  const object = player?.selected;
  const seen = new Set([
    ...run.videos.flatMap((video) => video.labels),
    ...(player?.video.labels ?? []).map(({ id }) => id),
  ]);
  const label = (id) => tick({ name: "labels", value: id }, swatch(run.colours[id]), run.names[id]);
  const fields = [
    field("Effect", menu("effect", run.effects)),
    field("On (an overlay takes all if none is chosen)", h("span")),
    h("div.row", {}, run.ids.filter((id) => seen.has(id)).map(label)),
    object > 0 && tick({ name: "object", checked: true }, `The selected object, ${object}, in this video`),
    tick({ name: "invert" }, "On everything else instead"),
    player && tick({ name: "only", checked: true }, `Only ${player.video.name}`),
  ];
  ask(session, "Make videos", fields, (form) => ({
    task: "render",
    effect: form.get("effect"),
    labels: form.has("labels") ? form.getAll("labels").map((id) => run.names[id]) : null,
    objects: form.has("object") ? [object] : null,
    invert: form.has("invert"),
    only: form.has("only") || form.has("object") ? player.video.number : null,
  }));
}

export function outcomeDialog({ out, files }) {
  const href = (file) => `exports/${file.toWellFormed().split("/").map(encodeURIComponent).join("/")}`;
  const row = (file) => h("li", {}, h("a", { href: href(file), download: true }, file));
  const checks = files.some((file) => file.endsWith("/check.csv"));
  dialog(
    "Done",
    h("p", {}, "It is in ", h("code", {}, out)),
    checks && h("p", {}, "Before you share these, look at the frames that check.csv lists."),
    h("ul.files", {}, files.map(row)),
  );
}
