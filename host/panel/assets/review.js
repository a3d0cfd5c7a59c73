// Talks to the report in a frame, and takes a level that is dropped on the page.
import { go } from "./live.js";

/** @returns {void} */
function tellFrame() {
  const frame = document.querySelector("iframe");
  frame?.contentWindow?.postMessage({ theme: document.documentElement.dataset.theme, canFix: "canFix" in frame.dataset }, "*");
}

addEventListener("shown", tellFrame);
document.addEventListener("load", tellFrame, true);
new MutationObserver(tellFrame).observe(document.documentElement, { attributeFilter: ["data-theme"] });

// A report may have come with a stranger's project, so all that it can do is choose what is shown.
addEventListener("message", ({ source, data }) => {
  if (!source || source !== document.querySelector("iframe")?.contentWindow) return;
  if (data?.fix) go(`/?${new URLSearchParams({ fix: data.fix })}`, true);
  else if (data?.playtest) go(`/playtest?${new URLSearchParams({ id: data.playtest })}`);
});

/** @type {(event: DragEvent) => boolean} */
const hasFiles = (event) => Boolean(event.dataTransfer?.types.includes("Files"));

addEventListener("dragover", (event) => {
  if (!hasFiles(event)) return;
  event.preventDefault();
  document.body.classList.add("dropping");
});

addEventListener("dragleave", ({ relatedTarget }) => relatedTarget || document.body.classList.remove("dropping"));

addEventListener("drop", async (event) => {
  if (!hasFiles(event)) return;
  event.preventDefault();
  document.body.classList.remove("dropping");
  // The event's own list is emptied once this function waits.
  const dropped = new DataTransfer();
  for (const file of Array.from(event.dataTransfer?.files ?? []).slice(0, 1)) dropped.items.add(file);
  if (location.pathname !== "/") await go("/");
  const field = document.querySelector("#import [type=file]");
  if (!(field instanceof HTMLInputElement)) return;
  field.files = dropped.files;
  field.closest("dialog")?.showModal();
  field.form?.querySelector("button")?.focus();
});
