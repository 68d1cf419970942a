// The tools and actions that correct the video in a player.
import { Drawing } from "review/drawing.js";
import { drawPanel } from "review/panel.js";
import { fill, h, say } from "viewer/dom.js";
import { bind, button, keycap } from "viewer/keys.js";
import { labelOf, objectOf } from "viewer/regions.js";

const TOOLS = {
  select: { key: "v", text: "Select", does: "Select an object, or drag the picture" },
  brush: { key: "b", text: "Click", does: "Click or stroke with the chosen label", shape: "stroke" },
  box: { key: "x", text: "Box", does: "Draw a tight box round a thing with the chosen label", shape: "box" },
  add: { key: "a", text: "Add to", does: "Click or stroke to add to the selected object", shape: "stroke" },
  take: { key: "e", text: "Take away", does: "Take away from the selected object, or from any label", shape: "stroke" },
};
const KEYED = 9;
const kept = { tool: "select", label: null }; // from video to video

export class Editing {
  /** The object that the next one to be picked will join, as {object, frame}. */
  merging = null;

  constructor(session, player) {
    Object.assign(this, { session, player, tools: h("div.row.tools"), panel: h("div.panel") });
    this.drawing = new Drawing(player, (drawn) => this.#hint(drawn));
    this.actions = this.#actions();
    const use = ([name, tool]) => ({ ...tool, name, run: () => this.use(name) });
    this.uses = Object.entries(TOOLS)
      .filter(([name]) => this.#offers(name))
      .map(use);
    const choose = (at) => ({ key: String(at + 1), run: () => this.palette[at] && this.choose(this.palette[at]) });
    const digits = [...Array(KEYED).keys()].map(choose);
    Object.assign(digits[0], { does: "Choose a label", shown: "1 to 9" });
    bind("Correcting", [...this.uses, ...digits, ...Object.values(this.actions)], player.signal);
    player.stage.element.before(this.tools);
    player.side.prepend(this.panel);
    player.addEventListener("change", () => this.draw());
    player.addEventListener("pick", (event) => this.#picked(event));
    if (!this.palette.includes(kept.label)) kept.label = this.palette[0];
    this.use(kept.tool === "add" ? "select" : kept.tool);
  }

  get label() {
    return this.player.run.names[kept.label] === undefined ? this.palette[0] : kept.label;
  }

  /** The labels on offer: all of a short legend, or else the video's own and the chosen one. */
  get palette() {
    const { run, video } = this.player;
    if (run.ids.length <= KEYED) return run.ids;
    const own = (id) => video.tags?.includes(run.names[id]) || video.labels.some((label) => label.id === id);
    return run.ids.filter((id) => own(id) || id === kept.label);
  }

  /** The code of the selected object, if the frame shows it. */
  get selection() {
    return this.player.objectCodes().find((code) => objectOf(code) === this.player.selected);
  }

  use(name) {
    const { stage, run } = this.player;
    const { shape } = TOOLS[name];
    const colour = () =>
      name === "take" ? "#000" : run.colours[name === "add" ? labelOf(this.selection) : this.label];
    [kept.tool, this.merging] = [name, null];
    stage.tool = shape && this.drawing.tool(shape, colour);
    stage.element.classList.toggle("drawing", Boolean(shape));
    this.draw();
  }

  /** Choose a label, and a tool that draws with it unless an object waits to be renamed. */
  choose(label) {
    kept.label = label;
    this.use(kept.tool === "box" || (kept.tool === "select" && this.selection) ? kept.tool : "brush");
  }

  async chooseName(name) {
    const { run } = this.player;
    const find = () => run.names.findIndex((each) => each.toLowerCase() === name.trim().toLowerCase());
    const known = run.ids.length;
    if (find() < 0) await this.session.act({ verb: "add_label", name });
    const label = find() < 0 && run.ids.length > known ? run.ids.at(-1) : find();
    if (label > 0) this.choose(label);
    else say(`"${name}" is another name for a label that the run has, or for none.`);
  }

  act(verb, values) {
    return this.session.act({ verb, video: this.player.video.number, ...values });
  }

  draw() {
    const tool = (use) => {
      const each = button(use, [use.text, " ", keycap(use.key)]);
      each.setAttribute("aria-pressed", use.name === kept.tool);
      each.dataset.id = `tool-${use.name}`;
      return each;
    };
    const advice = this.merging
      ? `Click the object that is to join object ${this.merging.object}, on any frame.`
      : TOOLS[kept.tool].does;
    if (this.player.playing) return;
    fill(this.tools, this.uses.map(tool), h("small.advice", {}, advice));
    drawPanel(this.panel, this);
  }

  #offers(tool) {
    const { run, video } = this.player;
    return Boolean(video.objects) || !(tool === "add" || (tool === "take" && run.complete));
  }

  #actions() {
    const { player } = this;
    const onObject = (run) => () => {
      if (!this.selection) return say("First select an object that this frame shows.");
      return run({ frame: player.index, object: player.selected });
    };
    const merge = (seen) => {
      const again = this.merging;
      if (again && again.object !== seen.object) return this.#merge(seen.object);
      this.use("select");
      this.merging = again ? null : seen;
      this.draw();
    };
    const erase = () => player.frame.hints?.length && this.act("remove_hint", { key: player.frame.hints.at(-1).key });
    const rename = (seen) => this.act("rename", { ...seen, label: player.run.names[this.label] });
    const focus = (selector) => () => this.panel.querySelector(selector).focus();
    return {
      name: { key: "l", does: "Find or add a label by its name", run: focus(".find-label") },
      tags: { key: "t", does: "Edit the video's tags", run: focus(".add-tag") },
      erase: { key: "Backspace", does: "Remove the last hint in this frame's list", run: erase },
      ...(player.video.objects && {
        rename: { key: "r", does: "Give the selected object the chosen label", run: onObject(rename) },
        merge: { key: "j", does: "Merge the selected object with another", run: onObject(merge) },
        split: {
          key: "s",
          does: "Split the selected object's track at this frame",
          run: onObject((seen) => this.act("split", seen)),
        },
        delete: {
          key: "Delete",
          does: "Delete the selected object",
          run: onObject((seen) => this.act("delete", seen)),
        },
      }),
    };
  }

  #picked(event) {
    if (!this.merging) return;
    event.preventDefault();
    if (event.detail) return this.#merge(event.detail);
    this.use("select");
  }

  #merge(other) {
    const seen = this.merging;
    this.use("select");
    return this.act("merge", { ...seen, other, other_frame: this.player.index });
  }

  async #hint(drawn) {
    const { names } = this.player.run;
    const { selection } = this;
    const needed = kept.tool === "add" || (kept.tool === "take" && this.player.run.complete);
    if (needed && !selection) return say("First select an object that this frame shows.");
    const object = selection && ["add", "take"].includes(kept.tool) ? objectOf(selection) : null;
    const label = kept.tool === "take" ? null : names[kept.tool === "add" ? labelOf(selection) : this.label];
    await this.act("add_hint", { ...drawn, label, object });
    await this.player.loading;
  }
}
