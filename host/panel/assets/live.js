// Fetches the page again whenever the server says that something has changed, and follows links.
import { pageToken, request } from "./access.js";
import { morph } from "./morph.js";
import { showNewToasts } from "./toasts.js";

const RETRY_MS = 1000;
const HIDDEN_MS = 5000;
const CLOCK_MS = 20000;
const find = (selector) => document.querySelector(selector);
const pause = (ms) => new Promise((resolve) => setTimeout(resolve, ms));

// `draft` is what an unsaved form adds to the address. `isHeld` keeps the page still under a drag.
export const page = { draft: "", isHeld: false };
let [lastRequested, lastShown, isWanted, isLooping, stream] = [0, 0, false, false, null];

export async function refresh() {
  const [serial, address] = [++lastRequested, new URL(location.href)];
  const here = address.href;
  if (page.draft) address.searchParams.set("draft", page.draft);
  try {
    const response = await request(address);
    const text = await response.text();
    if (response.status === 401) return setOffline(text);
    setOffline("");
    if (serial < lastShown || here !== location.href || page.isHeld) return;
    lastShown = serial;
    show(new DOMParser().parseFromString(text, "text/html"));
  } catch {
    setOffline("The server is not answering. This page will catch up when it is back.");
  }
}

function setOffline(text) {
  Object.assign(find("#offline"), { hidden: !text, textContent: text });
}

const hasTyping = (place) => [...place.querySelectorAll("[method=post] :is(input, textarea)")].some((it) => it.value !== it.defaultValue);

function show(fresh) {
  const [main, next, focused, drawer] = [find("main"), fresh.querySelector("main"), document.activeElement, find(".drawer")];
  if (main.dataset.view !== next.dataset.view) main.replaceChildren();
  // A file may be broken for only a moment, as in a merge, so what the user has typed is kept.
  const fault = fresh.querySelector(".fault");
  if (fault && hasTyping(main)) {
    next.toggleAttribute("data-own");
    setOffline(fault.textContent);
  }
  morph(find("#app"), fresh.getElementById("app"));
  document.title = fresh.title;
  // A card that changes column is a new element, so it has to be given the focus again.
  if (!focused.isConnected || document.activeElement === document.body) {
    const id = drawer?.isConnected === false ? drawer.dataset.opener : focused.getAttribute("id");
    document.getElementById(id)?.focus();
  }
  if (find(".drawer") !== drawer) find(".drawer")?.focus();
  afterRender();
}

// A log stays at its end as it grows, until the person scrolls up.
const [scrolledUp, lastTops] = [new WeakSet(), new WeakMap()];
function noteScroll({ target: log }) {
  if (!log.matches?.("[data-follows]")) return;
  if (log.scrollHeight - log.scrollTop - log.clientHeight < 60) scrolledUp.delete(log);
  else if (log.scrollTop < lastTops.get(log)) scrolledUp.add(log);
  lastTops.set(log, log.scrollTop);
}

function followLogs() {
  for (const log of document.querySelectorAll("[data-follows]")) {
    if (!scrolledUp.has(log)) log.scrollTop = log.scrollHeight;
  }
}

function afterRender() {
  // What a view picked by default goes into the address, so that a refresh cannot pick something
  // else.
  const pinned = find("[data-pins]")?.dataset.pins;
  if (pinned) history.replaceState(null, "", withoutDraft(pinned));
  followLogs();
  showNewToasts();
  dispatchEvent(new Event("shown"));
}

function withoutDraft(link) {
  const address = new URL(link, location.href);
  for (const key of ["draft", "token"]) address.searchParams.delete(key);
  return address;
}

// Fetches one at a time, and pauses for longer after a slow one, so that a busy studio stays fast.
export async function refreshSoon() {
  isWanted = true;
  if (isLooping) return;
  for (isLooping = true; isWanted; ) {
    isWanted = false;
    const began = performance.now();
    await refresh();
    await pause(Math.min(2 * (performance.now() - began), RETRY_MS));
  }
  isLooping = false;
}

export async function go(link, replaces = false) {
  const isElsewhere = new URL(link, location.href).pathname !== location.pathname;
  history[replaces ? "replaceState" : "pushState"](null, "", link);
  page.draft = "";
  await refresh();
  for (const form of document.querySelectorAll(".filters")) form.contains(document.activeElement) || form.reset();
  if (!isElsewhere) return;
  find("main").scrollTop = 0;
  (find(".drawer") ?? find("main")).focus({ preventScroll: true });
}

// A browser allows six connections to a server, so a tab that is out of sight holds none.
function listen() {
  stream?.close();
  stream = document.hidden ? null : new EventSource(`/events?token=${pageToken}`);
  if (!stream) return;
  const source = stream;
  source.onmessage = refreshSoon;
  source.onerror = async () => {
    source.close();
    await refresh();
    await pause(RETRY_MS);
    if (stream === source) listen();
  };
}

export function start() {
  history.replaceState(null, "", withoutDraft(location.href));
  afterRender();
  refresh().then(listen);
  document.addEventListener("visibilitychange", listen);
  document.addEventListener("scroll", noteScroll, true);
  document.addEventListener("load", followLogs, true);
  setInterval(() => document.hidden && refreshSoon(), HIDDEN_MS);
  setInterval(refreshSoon, CLOCK_MS);
  addEventListener("popstate", () => go(location.href, true));
  addEventListener("click", (event) => {
    const link = event.target.closest("a[href^='/']:not([target])");
    if (!link || event.metaKey || event.ctrlKey || event.shiftKey || event.altKey) return;
    event.preventDefault();
    go(link.href);
  });
  addEventListener("keydown", ({ key }) => {
    const drawer = find(".drawer");
    if (key === "Escape" && drawer && !hasTyping(drawer) && !find("dialog[open]")) find("[data-closes]").click();
  });
}
