"use strict";
// Only one page of cards exists at a time. Users' text goes in through textContent alone.
const PAGE = 10;
const byId = (id) => document.getElementById(id);
const data = JSON.parse(byId("data").textContent);
const percent = (share) => (share > 0 && share < 0.001 ? "<0.1%" : `${(100 * share).toFixed(1)}%`);
const clock = (time) => `${Math.floor(time / 60)}:${(Math.floor((time % 60) * 10) / 10).toFixed(1).padStart(4, "0")}`;
let first = 0;
let screens = [];

function add(parent, tag, text = "", attributes = {}) {
  const child = document.createElementNS(parent.namespaceURI, tag);
  child.textContent = text;
  for (const [name, value] of Object.entries(attributes)) child.setAttribute(name, value);
  return parent.appendChild(child);
}

// A film or a picture holds the frame beside its labels. Laying the left half over the right sets the opacity.
class Screen {
  constructor(canvas) {
    this.canvas = canvas;
  }

  draw(source = this.source) {
    if (!source) return;
    this.source = source;
    const width = source.videoWidth ?? source.naturalWidth;
    const height = source.videoHeight ?? source.naturalHeight;
    Object.assign(this.canvas, { width, height });
    const pen = this.canvas.getContext("2d");
    pen.drawImage(source, 0, 0);
    pen.globalAlpha = 1 - byId("opacity").value / 100;
    pen.drawImage(source, 0, 0, width / 2, height, width / 2, 0, width / 2, height);
  }

  showPicture(name) {
    const picture = new Image();
    picture.onload = () => this.draw(picture);
    picture.src = `report/${name}`;
  }

  close() {
    this.film?.removeAttribute("src");
    this.film?.load();
  }
}

// Stack the labels' shares, the smallest on the axis where it is easiest to read.
function drawShares(figure, video) {
  const chart = figure.querySelector("svg");
  const labels = video.labels.filter((label) => label.id).sort((a, b) => a.share - b.share);
  const places = video.times.map((time) => (100 * (time - video.start)) / (video.stop - video.start || 1));
  const top = Math.max(1, ...places.map((_, i) => labels.reduce((sum, label) => sum + label.series[i], 0)));
  const outline = (levels) =>
    [0, ...places, 100].map((x, i) => `${x},${100 - (100 * levels[Math.min(Math.max(i - 1, 0), levels.length - 1)]) / top}`);
  let below = places.map(() => 0);
  for (const label of labels) {
    const above = below.map((level, i) => level + label.series[i]);
    const points = [...outline(above), ...outline(below).reverse()].join(" ");
    add(add(chart, "polygon", "", { points, fill: data.colours[label.id] }), "title", data.names[label.id]);
    below = above;
  }
  figure.querySelector("figcaption").textContent = `Share over time, from 0 to ${percent(Math.min(top / 1e4, 1))}`;
  return add(chart, "line", "", { y1: 0, y2: 100 });
}

function addPlayer(part, video, screen) {
  const length = video.stop - video.start;
  const cursor = drawShares(part("figure"), video);
  const film = (screen.film = add(part(".player"), "video", "", { hidden: "", playsinline: "", loop: "", preload: "none" }));
  Object.assign(film, { muted: true, src: `report/${video.film}` });
  let wanted = 0;
  const mark = (time) => {
    wanted = part(".seek").value = time;
    part(".clock").textContent = `${clock(video.start + time)} / ${clock(video.stop)}`;
    cursor.setAttribute("transform", `translate(${(100 * time) / (length || 1)})`);
  };
  const seek = (time) => {
    mark(time);
    film.preload = "auto";
    film.currentTime = time + 0.001;
  };
  const follow = () => {
    if (film.paused) return;
    if (film.readyState >= film.HAVE_CURRENT_DATA) {
      screen.draw(film);
      mark(Math.min(film.currentTime, length));
    }
    requestAnimationFrame(follow);
  };
  film.onseeked = film.onloadeddata = () => screen.draw(film);
  film.onplay = film.onpause = () => {
    part(".play").textContent = film.paused ? "Play" : "Pause";
    follow();
  };
  film.onerror = () => (part(".clock").textContent = `Cannot play report/${video.film}`);
  part(".play").onclick = part(".screen").onclick = () => {
    if (!film.paused) return film.pause();
    seek(wanted);
    film.play().catch(() => {}); // a pause before it has loaded is no fault, and onerror reports the rest
  };
  part(".speed").onchange = (event) => (film.defaultPlaybackRate = film.playbackRate = Number(event.target.value));
  Object.assign(part(".seek"), { max: length, oninput: (event) => seek(Number(event.target.value)) });
  part("svg").onclick = (event) => seek((length * event.offsetX) / part("svg").clientWidth);
  for (const doubt of video.doubts) {
    add(part(".doubts"), "button", `${doubt.name} · ${doubt.confidence.toFixed(2)}`).onclick = () => {
      film.pause();
      screen.showPicture(doubt.picture);
      mark(doubt.time - video.start);
    };
  }
  mark(video.doubts[0].time - video.start);
}

function makeCard(video) {
  const card = byId("card").content.firstElementChild.cloneNode(true);
  byId("cards").append(card);
  const part = (selector) => card.querySelector(selector);
  part(".name").textContent = video.name;
  const frames = video.frames > 1 ? `${video.frames.toLocaleString("en")} frames` : "one frame";
  part("small").textContent = `${frames} · confidence ${video.confidence.toFixed(2)}`;
  for (const label of [...video.labels].sort((a, b) => !a.id - !b.id || b.share - a.share)) {
    const row = add(part(".legend"), "tr");
    const cell = add(row, "td");
    add(cell, "i", "", { class: "swatch", style: `background:${data.colours[label.id]}` });
    add(cell, "span", data.names[label.id]);
    add(row, "td", percent(label.share));
    add(row, "td", label.confidence?.toFixed(2) ?? "–");
  }
  for (const flag of video.flags) add(part(".flags"), "li", flag);
  const screen = new Screen(part(".screen"));
  if (video.doubts.length) screen.showPicture(video.doubts[0].picture);
  else part(".screen").hidden = true;
  if (video.film) addPlayer(part, video, screen);
  else for (const selector of [".player", ".doubts", "figure"]) part(selector).hidden = true;
  return screen;
}

function show(start) {
  const query = byId("search").value.trim().toLowerCase();
  const texts = (video) => [video.name, ...video.labels.map((label) => data.names[label.id])];
  const found = data.videos.filter((video) => texts(video).some((text) => text.toLowerCase().includes(query)));
  const names = new Intl.Collator(undefined, { numeric: true });
  if (byId("order").value === "name") found.sort((a, b) => names.compare(a.name, b.name));
  found.sort((a, b) => (b.name.toLowerCase() === query) - (a.name.toLowerCase() === query));
  first = start;
  screens.forEach((screen) => screen.close());
  byId("cards").replaceChildren();
  screens = found.slice(first, first + PAGE).map(makeCard);
  byId("range").textContent = found.length ? `${first + 1}–${first + screens.length} of ${found.length}` : "Nothing found";
  byId("previous").disabled = first === 0;
  byId("next").disabled = first + PAGE >= found.length;
}

function turn(start) {
  show(start);
  byId("videos").scrollIntoView();
}

byId("search").oninput = byId("order").onchange = () => turn(0);
byId("previous").onclick = () => turn(first - PAGE);
byId("next").onclick = () => turn(first + PAGE);
byId("opacity").oninput = () => screens.forEach((screen) => screen.draw());
document.addEventListener("click", (event) => {
  const link = event.target.closest("[data-video]");
  if (!link) return;
  byId("search").value = link.dataset.video;
  show(0);
});
show(0);
