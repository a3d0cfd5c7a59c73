// A camera that orbits a point, and the gestures that move it.

/** @typedef {number[]} Vector x, y and z, with Y up. */
/** @typedef {{target: Vector, yaw: number, pitch: number, distance: number}} Camera */

// The tangent of half the vertical field of view.
const SPREAD = 0.36;
const FIRST_PITCH = 0.95;

/** @type {(a: Vector, b: Vector) => number} */
const dot = (a, b) => a[0] * b[0] + a[1] * b[1] + a[2] * b[2];
/** @type {(a: Vector, b: Vector, times?: number) => Vector} */
const plus = (a, b, times = 1) => [a[0] + b[0] * times, a[1] + b[1] * times, a[2] + b[2] * times];
/** @type {(value: number, low: number, high: number) => number} */
const clamp = (value, low, high) => Math.min(high, Math.max(low, value));
/** @type {(values: number[]) => number[]} The least and the greatest. */
const range = (values) => values.reduce(([low, high], it) => [Math.min(low, it), Math.max(high, it)], [Infinity, -Infinity]);

/** @type {(camera: {yaw: number, pitch: number}) => Vector[]} Its right, its up and its back. */
function axesOf({ yaw, pitch }) {
  const [sin, cos, rise, run] = [Math.sin(yaw), Math.cos(yaw), Math.sin(pitch), Math.cos(pitch)];
  return [[cos, 0, -sin], [-sin * rise, run, -cos * rise], [sin * run, rise, cos * run]];
}

/** @type {(camera: Camera) => Vector} */
const eyeOf = (camera) => plus(camera.target, axesOf(camera)[2], camera.distance);

/** @type {(points: Vector[], yaw: number, aspect: number) => Camera} The nearest camera that sees them all. */
function framing(points, yaw, aspect) {
  const [right, up, back] = axesOf({ yaw, pitch: FIRST_PITCH });
  // Each side of the view is a plane that touches the points.
  const fit = (/** @type {Vector} */ axis, /** @type {number} */ spread) => {
    const [low] = range(points.map((it) => dot(it, axis) + dot(it, back) * -spread));
    const [, high] = range(points.map((it) => dot(it, axis) + dot(it, back) * spread));
    return [(low + high) / 2, (high - low) / 2 / spread];
  };
  const [[x, wide], [y, tall]] = [fit(right, 0.92 * SPREAD * aspect), fit(up, 0.8 * SPREAD)];
  const depth = points.reduce((sum, it) => sum + dot(it, back), 0) / points.length;
  const target = plus(plus(plus([0, 0, 0], right, x), up, y), back, depth);
  return { target, yaw, pitch: FIRST_PITCH, distance: Math.max(wide - depth, tall - depth, 4) };
}

/** @type {(points: Vector[], aspect: number) => Camera} From the side that shows them largest. */
function bestFraming(points, aspect) {
  const all = Array.from({ length: 12 }, (_, at) => framing(points, ((at + 0.7) * Math.PI) / 6, aspect));
  return all.reduce((best, it) => (it.distance < 0.97 * best.distance ? it : best));
}

/** @type {(from: Camera, to: Camera, share: number) => Camera} */
const between = (from, to, share) => ({
  target: plus(from.target, plus(to.target, from.target, -1), share),
  yaw: from.yaw + (((((to.yaw - from.yaw) / Math.PI + 1) % 2) + 2) % 2 - 1) * Math.PI * share,
  pitch: from.pitch + (to.pitch - from.pitch) * share,
  distance: from.distance * (to.distance / from.distance) ** share,
});

/** @type {(view: HTMLElement, move: (change: (camera: Camera) => Camera) => void) => void} */
function listenForGestures(view, move) {
  /** @type {(x: number, y: number, isPan: boolean) => void} */
  const drag = (x, y, isPan) => move((it) => {
    if (!isPan) return { ...it, yaw: it.yaw - x / 150, pitch: clamp(it.pitch + y / 150, -1.5, 1.57) };
    const [[right, up], metres] = [axesOf(it), (2 * SPREAD * it.distance) / view.clientHeight];
    return { ...it, target: plus(plus(it.target, right, -x * metres), up, y * metres) };
  });
  /** @type {(factor: number) => void} */
  const zoom = (factor) => move((it) => ({ ...it, distance: clamp(it.distance * factor, 1, 5000) }));
  /** @type {Map<number, PointerEvent>} */
  const held = new Map();
  /** @type {(a: PointerEvent, b: PointerEvent) => number} */
  const span = (a, b) => Math.max(1, Math.hypot(a.clientX - b.clientX, a.clientY - b.clientY));
  view.onpointerdown = (event) => {
    if (event.target instanceof HTMLButtonElement) return;
    view.setPointerCapture(event.pointerId);
    held.set(event.pointerId, event);
  };
  view.onpointermove = (event) => {
    const last = held.get(event.pointerId);
    if (!last) return;
    const other = [...held.values()].find((it) => it !== last);
    if (other) zoom(span(last, other) / span(event, other));
    const [x, y] = [event.clientX - last.clientX, event.clientY - last.clientY];
    drag(x / held.size, y / held.size, Boolean(other) || event.shiftKey || event.buttons > 1);
    held.set(event.pointerId, event);
  };
  view.onpointerup = view.onpointercancel = (event) => held.delete(event.pointerId);
  view.oncontextmenu = (event) => event.preventDefault();
  view.onwheel = (event) => {
    event.preventDefault();
    zoom(Math.exp(clamp(event.deltaY * (event.deltaMode ? 30 : 1), -200, 200) / 600));
  };
  view.onkeydown = (event) => {
    const step = { ArrowLeft: [20, 0], ArrowRight: [-20, 0], ArrowUp: [0, 20], ArrowDown: [0, -20] }[event.key];
    const factor = { "+": 0.8, "=": 0.8, "-": 1.25 }[event.key];
    if (event.ctrlKey || event.metaKey || event.altKey || !(step || factor)) return;
    event.preventDefault();
    if (step) drag(step[0], step[1], event.shiftKey);
    if (factor) zoom(factor);
  };
}
