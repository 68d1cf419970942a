// Each label's totals, and the regions that were chosen to represent it.
import { h, swatch } from "viewer/dom.js";
import { count, fixed, percent } from "viewer/format.js";
import { link } from "viewer/route.js";

export function labels({ run }) {
  const example = (id, { picture, video, frame, index }) =>
    h(
      "a",
      { href: link("video", { name: video, frame: index, label: id }), title: `${video}, frame ${frame}` },
      h("img", { src: `report/${picture}`, loading: "lazy", alt: `${run.names[id]} in ${video}` }),
      h("span", {}, video),
      h("span", {}, frame),
    );
  const card = ({ id, videos, share, confidence, examples }) =>
    h(
      "div.card.label",
      {},
      h(
        "div",
        {},
        h("h3", {}, swatch(run.colours[id]), run.names[id]),
        h("a", { href: link("videos", { search: run.names[id] }) }, count(videos, "video")),
        h("p.quiet", {}, `${percent(share)} of pixels · confidence ${fixed(confidence, 2)}`),
      ),
      h(
        "div.examples",
        {},
        examples.map((each) => example(id, each)),
      ),
    );
  const unseen = run.labels.filter((label) => !label.videos).map((label) => run.names[label.id]);
  return h(
    "div.page",
    {},
    h("h2", {}, "Labels ", h("small", {}, "with the regions chosen to represent each, first choice first")),
    run.labels.filter((label) => label.videos).map(card),
    unseen.length > 0 && h("p.quiet", {}, `No pixels: ${unseen.join(", ")}.`),
  );
}
