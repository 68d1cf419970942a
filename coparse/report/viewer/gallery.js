// The list of videos, a page at a time.
import { fill, h, select, swatch } from "viewer/dom.js";
import { count, fixed } from "viewer/format.js";
import { bind, button } from "viewer/keys.js";
import { amend, link } from "viewer/route.js";

const PAGE = 24;
const CHIPS = 6;
const LISTED = 100; // lines in a notice
const byName = new Intl.Collator(undefined, { numeric: true });
const ORDERS = {
  confidence: ["Least confident first", (a, b) => a.confidence - b.confidence],
  score: ["Lowest score first", (a, b) => (a.score ?? 101) - (b.score ?? 101)],
  name: ["By name", (a, b) => byName.compare(a.name, b.name)],
};

export function gallery(app, { search = "", order = "confidence", page = 1 }, signal) {
  const { run } = app;
  const [cards, range] = [h("div.cards"), h("small.range")];
  const orders = Object.entries(ORDERS).filter(([name]) => name !== "score" || run.score);
  const about = "Find a video or a label";
  const box = h("input.search", {
    type: "search",
    placeholder: about,
    "aria-label": about,
    value: search,
    oninput: () => show(1),
  });
  const menu = select(
    { "aria-label": "Order", onchange: () => show(1) },
    orders.map(([name, [text]]) => [name, text]),
    order,
  );
  const turn = (step) => {
    show(page + step);
    scrollTo(0, 0);
  };
  const actions = [
    { key: "/", does: about, run: () => box.select() },
    { key: "[", does: "Previous page", run: () => turn(-1) },
    { key: "]", does: "Next page", run: () => turn(1) },
  ];
  const [previous, next] = [button(actions[1], "‹"), button(actions[2], "›")];

  function show(wanted) {
    const found = matching(run, box.value).sort(ORDERS[menu.value][1]);
    page = Math.max(Math.min(Math.floor(wanted) || 1, Math.ceil(found.length / PAGE)), 1);
    const shown = found.slice((page - 1) * PAGE, page * PAGE);
    app.listed = found.map((video) => video.name);
    amend({ search: box.value, order: menu.selectedIndex ? menu.value : null, page: page > 1 ? page : null });
    fill(
      cards,
      shown.map((video) => card(app, video)),
    );
    const first = (page - 1) * PAGE;
    range.textContent = found.length ? `${first + 1}–${first + shown.length} of ${found.length}` : "Nothing found";
    [previous.disabled, next.disabled] = [page === 1, page * PAGE >= found.length];
  }

  bind("The list", actions, signal);
  show(page);
  const start = button(app.nextPlace, "Next to check");
  return h(
    "div.page",
    {},
    notices(run),
    h("div.row.filters", {}, box, menu, start, h("span.grow"), range, previous, next),
    cards,
  );
}

/** The videos that have the text in their name, or at the start of a word of one of their labels. */
function matching(run, text) {
  const query = text.trim().toLowerCase();
  const fits = run.names.map((name) => ` ${name.toLowerCase()}`.includes(` ${query}`));
  return run.videos.filter((video) => video.name.toLowerCase().includes(query) || video.labels.some((id) => fits[id]));
}

function card({ run, source }, video) {
  const chip = (id) => h("span.chip", {}, swatch(run.colours[id]), run.names[id]);
  const more = video.labels.length - CHIPS;
  const facts = [
    video.frames > 1 && count(video.frames, "frame"),
    `confidence ${fixed(video.confidence, 2)}`,
    video.score != null && `${run.score} ${fixed(video.score, 1)}`,
  ];
  return h(
    "a.card.video",
    { href: link("video", { name: video.name }) },
    h("img", { src: source.card(video), alt: "", loading: "lazy" }),
    h("h3.name", {}, video.name),
    h("small", {}, facts.filter(Boolean).join(" · ")),
    h("div.chips", {}, video.labels.slice(0, CHIPS).map(chip), more > 0 && h("small", {}, `+${more}`)),
  );
}

function notices(run) {
  const flags = run.videos.flatMap((video) => video.flags.map((flag) => [video.name, ...flag]));
  const flag = ([name, label, reason]) => [
    h("b", {}, label),
    " in ",
    h("a", { href: link("video", { name }) }, name),
    `: ${reason}`,
  ];
  const failure = ([name, cause]) => [h("b", {}, name), `: ${cause}`];
  return [
    notice("details.notice.failed", `${count(run.failed.length, "video")} failed`, run.failed, failure),
    notice("details.notice.flagged", `${count(flags.length, "tag")} to check`, flags, flag),
  ];
}

function notice(selector, title, items, line) {
  if (!items.length) return null;
  const list = h("ul");
  const extend = () =>
    list.append(
      ...items
        .slice(list.children.length)
        .slice(0, LISTED)
        .map((item) => h("li", {}, line(item))),
    );
  list.addEventListener("scroll", () => list.scrollTop > list.scrollHeight - 2 * list.clientHeight && extend());
  extend();
  return h(selector, { open: true }, h("summary", {}, title), list);
}
