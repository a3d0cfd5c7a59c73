// Ties the findings to the views of the level, which share one camera.

/**
 * @typedef {object} Pin As `view.rs` writes it, like the next two.
 * @property {number} number
 * @property {string} class
 * @property {Vector} place
 * @property {number | null} cut
 * @property {number} yaw
 * @property {{name: string, label: Vector, shape: Shape}[]} named
 * @property {Shape | null} ghost
 * @property {Vector[][]} path
 */
/** @typedef {{shapes: Record<string, Shape>, start: Vector, route: Vector[][], cut: number | null, pins: Pin[]}} Level */
/** @typedef {{colors: Record<string, number[]>, axes: Vector[], units: number}} Settings */

// In the order of drawing: what is opaque comes first.
const OPACITY = { solid: 1, pickup: 1, hazard: 0.45, checkpoint: 0.3, goal: 0.7, roof: 0.06 };
// The first view shows what is within this many metres of the route, the start and the findings.
const SURROUNDINGS = 12;
const FLIGHT_MILLISECONDS = 500;

/** @type {<T extends HTMLElement = HTMLElement>(selector: string, within?: ParentNode) => T[]} */
const select = (selector, within = document) => Array.from(/** @type {NodeListOf<any>} */ (within.querySelectorAll(selector)));

const [panel] = select("#level");
/** @type {Settings} */
const settings = JSON.parse(panel.dataset.settings ?? "");
/** @type {HTMLInputElement[]} */
const [cutter] = select("#cut");
const items = select("li[data-number]");
const views = select(".view").map((element) => {
  /** @type {HTMLCanvasElement[]} */
  const canvases = select("canvas", element);
  /** @type {Level} */
  const level = JSON.parse(element.dataset.level ?? "");
  const buttons = level.pins.map((pin) => {
    const button = Object.assign(document.createElement("button"), { className: `pin ${pin.class}`, textContent: pin.number });
    button.dataset.number = String(pin.number);
    button.ariaLabel = `Pin ${pin.number}`;
    return element.appendChild(button);
  });
  return { element, canvases, level, buttons, paint: painterFor(canvases[0]) };
});
const allPins = views.flatMap((it) => it.level.pins);
/** @type {Camera} */
let camera = { target: [0, 0, 0], yaw: 0, pitch: 0, distance: 1 };
/** @type {{from: Camera, to: Camera, began: number} | null} */
let flight = null;
/** @type {number | null} */
let chosenNumber = null;
let isDrawDue = false;

const cssColor = (/** @type {string} */ role) => `rgb(${settings.colors[role].join(" ")})`;
const aspect = () => views[0].element.clientWidth / views[0].element.clientHeight || 1;
const cutHeight = () => (cutter.valueAsNumber < Number(cutter.max) - 0.01 ? cutter.valueAsNumber : 1e9);

/** @type {(shape: Shape, color: number[]) => Layer[]} It shows faintly through what is in front of it. */
const marked = (shape, color) => [{ shape, color, opacity: 0.4 }, { shape, color, opacity: 0.12, isOnTop: true }];

/** @type {(level: Level, pin: Pin | undefined) => Layer[]} */
function layersOf(level, pin) {
  const { colors } = settings;
  const own = Object.entries(OPACITY).filter(([role]) => level.shapes[role]);
  return [
    ...own.map(([role, opacity]) => ({ shape: level.shapes[role], color: colors[role], opacity })),
    ...(pin?.named ?? []).flatMap((it) => marked(it.shape, colors.named)),
    ...(pin?.ghost ? marked(pin.ghost, colors.ghost) : []),
  ];
}

/** @param {typeof views[number]} view */
function drawView({ element, canvases, level, buttons, paint }) {
  const [width, height] = [element.clientWidth, element.clientHeight].map((it) => Math.round(it * devicePixelRatio));
  const [pen, pin] = [canvases[1].getContext("2d"), level.pins.find((it) => it.number === chosenNumber)];
  if (!pen || !width) return;
  canvases.filter((it) => it.width !== width || it.height !== height).forEach((it) => Object.assign(it, { width, height }));
  paint?.(layersOf(level, pin), camera, cutHeight());
  const overlay = new Overlay(pen, camera);
  level.route.forEach((it) => overlay.line(it, cssColor("route"), 1.5));
  pin?.path.forEach((it) => overlay.line(it, cssColor("replay"), 2));
  overlay.spot(level.start, cssColor("start"), 10);
  level.pins.forEach(({ place, number }, at) => {
    // The chosen pin stands clear of what it points to.
    const [pixel, stalk] = [overlay.pixel(place), number === chosenNumber ? 80 : 28];
    buttons[at].hidden = !pixel || pixel[0] < 0 || pixel[0] > overlay.width || pixel[1] < 0 || pixel[1] > overlay.height;
    if (!pixel) return;
    Object.assign(buttons[at].style, { left: `${pixel[0]}px`, top: `${pixel[1] - stalk}px` });
    overlay.stroke([pixel, [pixel[0], pixel[1] - stalk]], "#fff", 1.5);
    overlay.spot(place, "#fff", 5);
    overlay.taken.push([pixel[0], pixel[1] - stalk - 8, 32], [pixel[0], pixel[1] - stalk + 8, 32]);
  });
  overlay.compass(settings.axes);
  pin?.named.forEach((it) => overlay.name(it.name, overlay.pixel(it.label), "#ffd9ad"));
}

function redraw() {
  if (isDrawDue) return;
  isDrawDue = true;
  requestAnimationFrame(() => {
    isDrawDue = false;
    if (flight) {
      const isInstant = matchMedia("(prefers-reduced-motion: reduce)").matches;
      const share = isInstant ? 1 : Math.min(1, (performance.now() - flight.began) / FLIGHT_MILLISECONDS);
      camera = between(flight.from, flight.to, share * share * (3 - 2 * share));
      if (share < 1) redraw();
      else flight = null;
    }
    const height = (cutHeight() * settings.units).toFixed(1);
    select("output", panel)[0].textContent = cutHeight() < 1e9 ? `${height} ${settings.units === 1 ? "m" : "units"}` : "no cut";
    views.forEach(drawView);
  });
}

/** @returns {Vector[]} The points that the first view has to show. */
function overview() {
  const places = views.flatMap(({ level }) => [level.start, ...level.route.flat(), ...level.pins.map((it) => it.place)]);
  const ranges = [0, 1, 2].map((axis) => range(places.map((it) => it[axis])));
  const { solid, goal } = views[0].level.shapes;
  const isNear = (/** @type {Vector} */ corner) =>
    ranges.every(([low, high], axis) => corner[axis] > low - SURROUNDINGS && corner[axis] < high + SURROUNDINGS);
  const near = solid ? cornersOf(solid).filter(isNear) : [];
  return [...places, ...(goal ? [goal.min] : []), ...near.filter((_, at) => at % Math.ceil(near.length / 3000) === 0)];
}

/** @type {(pins: Pin[]) => Vector[]} The points that the view of a finding has to show. */
function closeUp(pins) {
  const around = [[7, 0, 0], [-7, 0, 0], [0, 0, 7], [0, 0, -7], [0, 5, 0]];
  return pins.flatMap(({ place, named, ghost }) =>
    [...around.map((it) => plus(place, it)), ...named.map((it) => it.label), ...(ghost ? cornersOf(ghost) : [])]
      .filter((it) => Math.hypot(...plus(it, place, -1)) < 2 * SURROUNDINGS));
}

/** @type {(number: number | null, whole: Vector[]) => void} Null shows the whole level. */
function show(number, whole) {
  chosenNumber = number;
  const pins = allPins.filter((it) => it.number === number);
  const cuts = (pins.length ? pins : views.map((it) => it.level)).flatMap((it) => it.cut ?? []);
  cutter.value = cuts.length ? String(Math.min(...cuts)) : cutter.max;
  for (const it of select("[data-number]")) {
    (select(".pin", it)[0] ?? it).ariaPressed = String(it.dataset.number === String(number));
  }
  const item = items.find((it) => it.dataset.number === String(number));
  const hint = items.length ? "Choose a finding to fly to it." : "";
  select(".chosen", panel)[0].textContent = item ? `${number}. ${select("h3", item)[0].textContent}` : hint;
  const shown = new Set([
    ...views.flatMap(({ level }) => ["start", level.route.length && "route", ...Object.keys(level.shapes)]),
    ...pins.flatMap((it) => [it.named.length && "named", it.ghost && "ghost", it.path.length && "replay"]),
  ]);
  select("[data-role]").forEach((it) => (it.hidden = !shown.has(it.dataset.role ?? "")));
  const to = pins.length ? framing(closeUp(pins), pins[0].yaw, aspect()) : bestFraming(whole, aspect());
  flight = { from: camera, to, began: performance.now() };
  redraw();
}

function start() {
  const whole = overview();
  const shapes = views.flatMap(({ level }) => [level.shapes.solid ?? [], level.shapes.roof ?? []].flat());
  const [low, high] = range([...shapes.flatMap((it) => [it.min[1], it.min[1] + it.size[1]]), views[0].level.start[1]]);
  Object.assign(cutter, { min: low, max: high + 0.1, oninput: redraw });
  camera = bestFraming(whole, aspect());
  for (const { element } of views) {
    new ResizeObserver(redraw).observe(element);
    listenForGestures(element, (change) => {
      [camera, flight] = [change(camera), null];
      redraw();
    });
  }
  for (const it of select("[data-number]")) {
    it.onclick = (event) => {
      if (event.target instanceof HTMLAnchorElement) return;
      show(Number(it.dataset.number), whole);
      select(".views")[0].scrollIntoView({ block: "nearest" });
    };
  }
  select(".controls button", panel)[0].onclick = () => show(null, whole);
  show(null, whole);
}

function showHeatmapInstead() {
  select(".without-3d")[0].hidden = false;
  select(".with-3d")[0].replaceWith(select("#heatmap .stage")[0]);
  select("#heatmap")[0].remove();
}

if (views.every((it) => it.paint)) start();
else showHeatmapInstead();
