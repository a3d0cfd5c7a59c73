// In the panel's frame, the page takes the panel's theme and offers its actions. It only says which
// one was chosen: the panel asks the person again before it changes anything.

addEventListener("message", ({ source, data }) => {
  if (source !== parent || parent === window) return;
  Object.assign(document.documentElement.dataset, { theme: data.theme, frame: data.canFix ? "fixing" : "viewing" });
});

addEventListener("click", (event) => {
  const chosen = /** @type {Element} */ (event.target).closest("[data-frame] :is([data-fix], [data-playtest])");
  if (!(chosen instanceof HTMLElement)) return;
  event.preventDefault();
  parent.postMessage({ ...chosen.dataset }, "*");
});
