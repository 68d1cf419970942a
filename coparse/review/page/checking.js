// Confirm or correct the label at random points, one key each, and watch the estimates of cover narrow.
import { request } from "review/server.js";
import { fill, h, swatch, table } from "viewer/dom.js";
import { count, percent } from "viewer/format.js";
import { bind, button, keycap } from "viewer/keys.js";
import { Stage } from "viewer/stage.js";

const KEYS = "123456789abcdefghijklmopqrstvwxyz";
const ZOOM = 2.5;

export async function checking(session, signal) {
  const { run, source } = session.app;
  const labels = [...run.labels].sort((a, b) => b.share - a.share).map((label) => label.id);
  const [stage, marker, heading, side] = [new Stage(signal), h("i.marker"), h("div.row.heading"), h("aside")];
  stage.names.append(marker);
  let point = null;
  let waiting = false;

  /** A key that is pressed before the next point is seen would answer it unseen, so it is dropped. */
  async function show(asking) {
    if (waiting) return;
    waiting = true;
    try {
      const next = await asking();
      stage.show(await source.picture({ number: source.numbers.get(next.video), indices: [next.index] }, 0));
      point = next;
      stage.lookAt(point.at, ZOOM);
      Object.assign(marker.style, { left: `${100 * point.at.x}%`, top: `${100 * point.at.y}%` });
      draw();
    } finally {
      waiting = false;
    }
  }

  const answer = (label) => show(() => request("point", {}, { number: point.number, label }));
  const choices = [
    ...labels.map((id, at) => ({ id, key: KEYS[at], text: run.names[id] })),
    ...(run.complete ? [] : [{ id: 0, key: "0", text: "None of these" }]),
    { id: null, key: "u", text: "Cannot tell" },
  ].map((choice) => ({ ...choice, run: () => answer(choice.id) }));
  const actions = {
    confirm: { key: "Space", does: "Confirm the mask's label", run: () => answer(point.masked) },
    enter: { key: "Enter", run: () => answer(point.masked) },
    back: {
      key: "Backspace",
      does: "Go back a point",
      run: () => show(() => request("point", { number: Math.max(point.number - 1, 0) })),
    },
    undo: { key: "Ctrl+z", run: () => actions.back.run() },
    zoom: {
      key: "-",
      does: "See the whole frame, or the point again",
      run: () => stage.lookAt(point.at, stage.zoom > 1 ? 1 : ZOOM),
    },
    closer: { key: "+", does: "Look closer", run: () => stage.lookAt(point.at, Math.min(2 * stage.zoom, 40)) },
    write: { key: "Shift+w", does: "Write the table and the plot", run: () => session.start({ task: "cover" }) },
  };

  function draw() {
    const { number, answered, video, index, masked } = point;
    const earlier = number < answered;
    fill(
      heading,
      h("h2.name", {}, `Point ${number + 1}`),
      h("small.grow", {}, `${video}, frame ${index}`),
      button(actions.zoom, "Whole frame"),
      number > 0 && button(actions.back, "Back"),
    );
    const choice = ({ id, key, text, run: onclick }) =>
      h(
        "button.chip",
        { onclick, "aria-pressed": earlier && id === point.answer },
        id > 0 && swatch(run.colours[id]),
        text,
        key && [" ", keycap(key)],
      );
    fill(
      side,
      h(
        "section",
        {},
        h("h3", {}, "What is at the centre of the ring?"),
        button(
          actions.confirm,
          [swatch(run.colours[masked]), h("b", {}, run.names[masked]), ", as the mask says ", keycap("Space")],
          "button.confirm",
        ),
        h("div.chips", {}, choices.map(choice)),
      ),
      h(
        "section",
        {},
        h("h3", {}, `Cover, from ${count(answered, "point")}`),
        estimates(run, point),
        button(actions.write, "Write the table and the plot"),
      ),
      h(
        "section",
        {},
        h("small", {}, "Answers never teach the masks. They are kept at once in ", h("code", {}, point.table)),
      ),
    );
  }

  await show(() => request("point"));
  if (!signal.aborted) bind("Checking points", [...choices, ...Object.values(actions)], signal);
  return h("div.player.checking", {}, h("div.screen", {}, heading, stage.element), side);
}

function estimates(run, point) {
  const row = ({ label, masks, cover, low, high }) => {
    const name = [swatch(run.colours[run.names.indexOf(label)]), label];
    const interval = cover === null ? "" : `${(100 * low).toFixed(1)}–${(100 * high).toFixed(1)}`;
    return h(
      "tr",
      {},
      [name, percent(masks), cover === null ? "" : percent(cover), interval].map((cell) => h("td", {}, cell)),
    );
  };
  const seen = point.estimates.filter((estimate) => estimate.masks || estimate.cover);
  return table("table.legend", ["Label", "Masks", "Cover", "95%"], seen.map(row));
}
