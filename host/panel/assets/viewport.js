// The camera. The server draws each frame: small ones while it moves, and then a full one.
import { pageToken, request } from "./access.js";
import { go } from "./live.js";

const ROUGH_WIDTH = 480;
const MAX_WIDTH = 1600;
const REST_MS = 180;
const CLICK_PIXELS = 4;
const RADIANS = Math.PI / 180;

let [box, camera, drawn, isDrawing, isMoving, resting, drag] = [];
const cameras = new Map();
const sizes = new ResizeObserver(() => draw());

function query(isRough) {
  const { clientWidth, clientHeight, dataset } = box;
  const width = Math.round(Math.min(clientWidth * devicePixelRatio, isRough ? ROUGH_WIDTH : MAX_WIDTH));
  const height = Math.round((width * clientHeight) / clientWidth);
  const marked = dataset.entity ? { entity: dataset.entity } : {};
  return new URLSearchParams({ ...camera, ...marked, width, height, rough: Boolean(isRough), stamp: dataset.stamp });
}

async function draw() {
  if (isDrawing || !pageToken) return;
  isDrawing = true;
  for (let wanted; box?.clientWidth && (wanted = `/viewport.png?${query(isMoving)}&token=${pageToken}`) !== drawn; ) {
    const [picture, image] = [box.querySelector(".picture"), new Image()];
    Object.assign(image, { src: wanted, alt: "The scene", draggable: false });
    const hasLoaded = await image.decode().then(() => true, () => false);
    if (!hasLoaded) break;
    picture.replaceChildren(image);
    if (box?.contains(picture)) drawn = wanted;
  }
  isDrawing = false;
}

function moved() {
  isMoving = true;
  clearTimeout(resting);
  resting = setTimeout(() => ((isMoving = false), draw()), REST_MS);
  draw();
}

// Orbits or pans the camera by a drag of this many pixels.
function turn(right, down, pans) {
  if (pans) {
    const [yaw, pitch, metres] = [camera.yaw * RADIANS, camera.pitch * RADIANS, camera.distance / box.clientHeight];
    camera.x -= metres * (right * Math.cos(yaw) + down * Math.sin(pitch) * Math.sin(yaw));
    camera.y += metres * down * Math.cos(pitch);
    camera.z += metres * (right * Math.sin(yaw) - down * Math.sin(pitch) * Math.cos(yaw));
  } else {
    camera.yaw = (camera.yaw - right * 0.4) % 360;
    camera.pitch = Math.max(-89, Math.min(89, camera.pitch + down * 0.4));
  }
  moved();
}

function zoom(factor) {
  camera.distance = Math.max(0.2, Math.min(1e6, camera.distance * factor));
  moved();
}

function frame() {
  Object.assign(camera, JSON.parse(box.dataset.framed));
  draw();
}

async function pick({ clientX, clientY }) {
  const [asked, { left, top, width }, address] = [query(), box.getBoundingClientRect(), new URL(location.href)];
  const scale = asked.get("width") / width;
  const response = await request(`/viewport/pick?${asked}&left=${(clientX - left) * scale}&top=${(clientY - top) * scale}`);
  if (!response.ok) return;
  address.searchParams.set("entity", (await response.json()) ?? "");
  go(address, true);
}

function attach() {
  const pointers = new Map();
  const spread = () => Math.hypot(...[0, 1].map((axis) => [...pointers.values()].reduce((a, b) => a[axis] - b[axis])));
  box.onpointerdown = (event) => {
    if (event.target.closest("button")) return;
    box.setPointerCapture(event.pointerId);
    pointers.set(event.pointerId, [event.clientX, event.clientY]);
    drag = { travel: pointers.size > 1 ? Infinity : 0, pans: event.shiftKey || event.button !== 0 };
  };
  box.onpointermove = ({ pointerId, clientX, clientY }) => {
    if (!pointers.has(pointerId)) return;
    const [[x, y], isPinch] = [pointers.get(pointerId), pointers.size === 2];
    const before = isPinch && spread();
    pointers.set(pointerId, [clientX, clientY]);
    if (isPinch) zoom(before / Math.max(spread(), 1));
    drag.travel += Math.hypot(clientX - x, clientY - y);
    if (drag.travel > CLICK_PIXELS) turn((clientX - x) / pointers.size, (clientY - y) / pointers.size, drag.pans || isPinch);
  };
  box.onpointerup = (event) => pointers.delete(event.pointerId) && drag.travel <= CLICK_PIXELS && pick(event);
  box.onpointercancel = ({ pointerId }) => pointers.delete(pointerId);
  box.oncontextmenu = () => false;
  box.onclick = ({ target }) => void (target.closest("[data-frames]") && frame());
  box.onwheel = ({ deltaY }) => (zoom(deltaY > 0 ? 1.1 : 1 / 1.1), false);
  box.onkeydown = ({ key, shiftKey, ctrlKey, metaKey, altKey }) => {
    const step = { ArrowLeft: [-30, 0], ArrowRight: [30, 0], ArrowUp: [0, -30], ArrowDown: [0, 30] }[key];
    const factor = { "+": 0.8, "=": 0.8, "-": 1.25 }[key];
    if (ctrlKey || metaKey || altKey || !(step || factor || key === "f")) return true;
    step ? turn(...step, shiftKey) : factor ? zoom(factor) : frame();
    return false;
  };
  sizes.observe(box);
}

addEventListener("shown", () => {
  const found = document.querySelector(".viewport");
  if (found !== box) {
    sizes.disconnect();
    [box, drawn] = [found, null];
    if (!box) return;
    camera = cameras.get(box.id) ?? JSON.parse(box.dataset.whole);
    cameras.set(box.id, camera);
    attach();
  }
  draw();
});
