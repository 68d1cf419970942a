// The scores against the truth, and where they are lost.
import { h, table } from "viewer/dom.js";
import { count, fixed } from "viewer/format.js";
import { link } from "viewer/route.js";

const WORST = 8;

const total = (numbers) => numbers.reduce((sum, each) => sum + each, 0);

export function scores({ run, source }) {
  const { metrics } = run;
  const tile = (key) => h("div.card", {}, h("dt", {}, key), h("dd", {}, fixed(metrics[key], 1)));
  const worst = run.videos.filter((video) => video.score != null).sort((a, b) => a.score - b.score);
  const card = (video) =>
    h(
      "a.card.video",
      { href: link("video", { name: video.name, mistakes: 1 }) },
      h("img", { src: source.card(video), alt: "", loading: "lazy" }),
      h("h3.name", {}, video.name),
      h("small", {}, `${run.score} ${fixed(video.score, 1)}`),
    );
  const left = metrics.unscoredVideos?.length;
  return h(
    "div.page",
    {},
    h("h2", {}, "Scores ", h("small", {}, `percent, on ${count(metrics.frames, "frame")} with truth`)),
    left > 0 && h("p.quiet", {}, `Left out: ${count(left, "video")} with truth but no masks.`),
    h("dl.tiles", {}, run.headline.map(tile)),
    worst.length > 0 && [
      h(
        "h2",
        {},
        "The worst videos ",
        h("small", {}, h("a", { href: link("videos", { order: "score" }) }, "all, in this order")),
      ),
      h("div.cards.worst", {}, worst.slice(0, WORST).map(card)),
    ],
    h(
      "h2",
      {},
      "Classes ",
      h("small", {}, "each row is a true class; its cells give the percent of it that took each label"),
    ),
    h("div.card.wide", {}, confusion(metrics, run.matches)),
  );
}

/** Below the classes, a last row has the percent of each label's pixels that are truly something else.
 * matches has the label of each true class. */
function confusion({ classes, confusion: { truth, predicted, pixels } }, matches) {
  const cell = (part, whole, selector) => {
    const share = whole ? Math.round((100 * part) / whole) : 0;
    return share
      ? h(share > 55 ? `${selector}.dark` : selector, { style: { "--share": `${share}%` } }, share)
      : h("td");
  };
  const row = (name, at) => {
    const figures = ["IoU", "accuracy", "AP"].map((key) => h("td.score", {}, fixed(classes[name]?.[key], 1)));
    const cells = pixels[at].map((part) => cell(part, total(pixels[at]), "td"));
    return h("tr", {}, h("th", { scope: "row" }, name), figures, cells);
  };
  const wrong = predicted.slice(0, -1).map((name, column) => {
    const claimed = total(pixels.map((each) => each[column]));
    const right = total(pixels.map((each, at) => (matches[at] === name ? each[column] : 0)));
    return cell(claimed - right, claimed, "td.wrong");
  });
  const head = ["", "IoU", "Accuracy", "AP", ...predicted.map((name) => h("span.turned", {}, name))];
  const last = h("tr.positives", {}, h("th", { colspan: 4 }, "False positives, in percent of the label"), wrong);
  return table("table.confusion", head, [truth.map(row), last]);
}
