const section = document.getElementById("replay");
const { chart, runs } = JSON.parse(section.dataset.replay);
const [canvas, button, picker, slider, clock, news] =
  ["canvas", "button", "select", "input", "output", ".news"].map((it) => section.querySelector(it));
const maps = section.querySelectorAll("img");
const pen = canvas.getContext("2d");
// A longer stride than this is a respawn.
const LEAP = 3;
let lastFrame = null;

const pixel = ([, x, , z]) => [x, z].map((it, axis) => (it - chart.centre[axis]) * chart.pixels_per_metre + chart.side / 2);
const floorOf = ([, , y]) => chart.cuts.filter((cut) => cut < y + chart.to_feet).length;
const isLeap = (a, b) => Math.hypot(a[1] - b[1], a[3] - b[3]) > LEAP;
const chosen = () => (picker.value === "all" ? runs : [runs[picker.value]]);

function pathUntil(run, time) {
  const all = [...run.path, [run.duration, ...run.end]];
  const path = all.filter(([t]) => t <= time);
  const [from, to] = [path.at(-1), all[path.length]];
  if (to && !isLeap(from, to)) {
    path.push(from.map((it, at) => it + ((to[at] - it) * (time - from[0])) / (to[0] - from[0])));
  }
  return path;
}

function stroke(points, color, width) {
  pen.beginPath();
  points.forEach((it) => pen.lineTo(...it));
  Object.assign(pen, { strokeStyle: color, lineWidth: width, lineCap: "round" }).stroke();
}

function draw() {
  const time = Number(slider.value);
  const paths = chosen().map((run) => pathUntil(run, time));
  const floor = floorOf(paths[0].at(-1));
  pen.globalAlpha = 1;
  pen.drawImage(maps[floor], 0, 0);
  chosen().forEach((run, number) => {
    const [path, color] = [paths[number], `hsl(${50 + runs.indexOf(run) * 47} 95% 68%)`];
    path.slice(1).forEach((to, at) => {
      pen.globalAlpha = floorOf(to) === floor ? 0.8 : 0.2;
      if (!isLeap(path[at], to)) stroke([pixel(path[at]), pixel(to)], color, 2);
    });
    pen.globalAlpha = 1;
    for (const death of run.deaths.filter((it) => it.t <= time)) {
      const [x, y] = pixel([0, ...death.position]);
      [5, -5].forEach((slant) => stroke([[x - 5, y - slant], [x + 5, y + slant]], "#fff", 2));
    }
    const here = pixel(path.at(-1));
    stroke([here, [here[0] + 0.1, here[1]]], "#000", 14);
    stroke([here, [here[0] + 0.1, here[1]]], color, 10);
  });
  clock.textContent = `${time.toFixed(1)} s`;
  const latest = chosen().length === 1 && chosen()[0].events.findLast((it) => it.t <= time);
  news.textContent = [maps[floor].alt, latest && `${latest.t.toFixed(1)} s: ${latest.event ?? latest.log}`].filter(Boolean).join(" · ");
}

function setPlaying(isPlaying) {
  lastFrame = isPlaying ? performance.now() : null;
  button.textContent = isPlaying ? "Pause" : "Play";
  if (isPlaying) requestAnimationFrame(advance);
}

function advance() {
  if (lastFrame === null) return;
  const [now, step] = [performance.now(), Number(slider.step) * 1000];
  const steps = Math.floor((now - lastFrame) / step);
  lastFrame += steps * step;
  slider.stepUp(steps);
  draw();
  if (Number(slider.value) >= Number(slider.max)) setPlaying(false);
  else requestAnimationFrame(advance);
}

function choose(value) {
  picker.value = value;
  slider.max = Math.max(1, Math.ceil(Math.max(...chosen().map((it) => it.duration))));
  slider.value = slider.max;
  draw();
}

addEventListener("load", () => {
  section.hidden = runs.length === 0;
  if (section.hidden) return;
  canvas.width = canvas.height = chart.side;
  picker.add(new Option(runs.length === 1 ? "The run" : `${runs.length} runs`, "all"));
  runs.forEach((it, at) => picker.add(new Option(`Run ${at}: ${it.completed ? "finished" : "unfinished"}`, at)));
  picker.onchange = () => choose(picker.value);
  slider.oninput = draw;
  button.onclick = () => {
    if (slider.value === slider.max) slider.value = 0;
    setPlaying(lastFrame === null);
  };
  for (const link of document.querySelectorAll("[data-run]")) {
    link.onclick = () => runs[link.dataset.run] && choose(link.dataset.run);
  }
  choose("all");
});
