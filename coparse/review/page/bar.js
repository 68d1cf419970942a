// In the header: what the background is doing, and the buttons for the whole run.
import { exportDialog, outcomeDialog, renderDialog } from "review/outputs.js";
import { dialog, h, say } from "viewer/dom.js";
import { count, percent } from "viewer/format.js";
import { bind, button } from "viewer/keys.js";
import { link } from "viewer/route.js";

export function bar(session) {
  const actions = {
    undo: { key: "Ctrl+z", does: "Undo", run: () => session.act({ verb: "undo" }) },
    redo: { key: "Ctrl+Shift+z", does: "Redo", run: () => session.act({ verb: "redo" }) },
    again: { key: "Ctrl+y", run: () => session.act({ verb: "redo" }) },
    changed: { key: "c", does: "List the videos that the edits have changed", run: () => listChanged(session) },
    export: { key: "Shift+e", does: "Export a data set", run: () => exportDialog(session) },
    render: { key: "Shift+r", does: "Make videos", run: () => renderDialog(session) },
    save: { key: "Ctrl+s", does: "Save the edits into the run's masks", run: () => session.start({ task: "save" }) },
    stop: { key: "Shift+x", does: "Stop saving or exporting", run: () => session.stop() },
  };
  bind("The run", Object.values(actions));
  const [words, progress] = [h("small.state", { role: "status" }), h("progress")];
  const [undo, redo, stop] = [button(actions.undo, "↶"), button(actions.redo, "↷"), button(actions.stop, "Stop")];
  const [changed, save] = [button(actions.changed, "", "button.chip"), button(actions.save, "Save", "button.main")];
  let told = session.status.task?.running ? 0 : session.status.task?.number;

  function draw() {
    const { status, lost, player } = session;
    const { task } = status;
    const working = !lost && (task?.running || status.busy);
    const [description, done, total] = (task?.running ? task.step : status.step) ?? ["Working"];
    const resting = status.saved ? "Saved" : "Edits kept, not yet saved";
    words.textContent = lost ? "Not connected" : working ? `${description}…` : resting;
    progress.hidden = !working;
    if (done && total) progress.value = done / total;
    else progress.removeAttribute("value");
    const others = status.changed.filter(([name]) => name !== player?.video.name).length;
    changed.textContent = `${count(others, player ? "other video" : "video")} changed`;
    [changed.hidden, stop.hidden] = [!others, !task?.running];
    [undo.disabled, redo.disabled, save.disabled] = [
      !status.undo,
      !status.redo,
      status.saved || Boolean(task?.running),
    ];
    if (task && !task.running && task.number !== told) {
      told = task.number;
      tell(task);
    }
  }

  session.addEventListener("status", draw);
  draw();
  const outputs = [button(actions.export, "Export"), button(actions.render, "Render")];
  return [progress, words, stop, changed, h("span.joined", {}, undo, redo), ...outputs, save];
}

function tell(task) {
  if (task.error) say(task.error, true);
  else if (task.out) outcomeDialog(task);
  else say(task.stopped ? "Stopped." : "The run's masks, tables and report now show your edits.");
}

function listChanged({ status }) {
  const row = ([name, share]) =>
    h("li.row", {}, h("a.grow", { href: link("video", { name }), onclick: () => box.close() }, name), percent(share));
  const about = `The share of each video's pixels that differ from the saved run${status.busy ? ", so far" : ""}.`;
  const box = dialog(
    "Changed videos",
    h("p.quiet", {}, status.changed.length ? about : "None."),
    h("ul", {}, status.changed.map(row)),
  );
}
