// Play shows its own moment, and stops on that moment's last frame. The film's own controls play on.
const film = document.getElementById("film");
let stop = null;

function watch() {
  if (stop === null || film.paused) return;
  if (film.currentTime < stop) return requestAnimationFrame(watch);
  film.pause();
  film.currentTime = stop;
}

film.addEventListener("pause", () => {
  if (film.paused) stop = null;
});
for (const link of document.querySelectorAll("[data-first]")) {
  link.addEventListener("click", () => {
    film.currentTime = Number(link.dataset.first) + 0.001;
    stop = Number(link.dataset.last) + 0.001;
    film.play();
    watch();
  });
}
