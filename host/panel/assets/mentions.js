// Completes the word after an `@`, on a page that lists who can be mentioned.

const MAX_SUGGESTIONS = 6;

/** @type {(box: HTMLTextAreaElement) => string | undefined} What has been typed of a mention. */
const typedMention = (box) => box.value.slice(0, box.selectionStart).match(/(?:^|[^\p{L}\p{N}_])@([^\s@]*)$/u)?.[1];
/** @type {(box: Element) => Element | null | undefined} */
const listOf = (box) => box.closest(".composer")?.querySelector(".suggestions");

/** @type {(box: HTMLTextAreaElement, id: string) => void} */
function complete(box, id) {
  box.setRangeText(`${id} `, box.selectionStart - (typedMention(box) ?? "").length, box.selectionStart, "end");
  box.dispatchEvent(new Event("input", { bubbles: true }));
}

addEventListener("input", ({ target: box }) => {
  if (!(box instanceof HTMLTextAreaElement)) return;
  const typed = typedMention(box)?.toLowerCase();
  const all = Array.from(/** @type {NodeListOf<HTMLOptionElement>} */ (document.querySelectorAll("#mentions option")));
  const fitting = all.filter((it) => typed !== undefined && ` ${it.value} ${it.label}`.toLowerCase().includes(` ${typed}`));
  const items = fitting.slice(0, MAX_SUGGESTIONS).map(({ value, label }, place) => {
    const item = Object.assign(document.createElement("li"), { role: "option", textContent: `@${value}  ${label}`, ariaSelected: String(place === 0) });
    item.dataset.id = value;
    item.onmousedown = (event) => {
      event.preventDefault();
      complete(box, value);
    };
    return item;
  });
  listOf(box)?.replaceChildren(...items);
});

addEventListener("keydown", (event) => {
  const { target: box, key } = event;
  if (!(box instanceof HTMLTextAreaElement)) return;
  const items = Array.from(listOf(box)?.querySelectorAll("li") ?? []);
  const at = items.findIndex((it) => it.ariaSelected === "true");
  if (at < 0 || !["ArrowDown", "ArrowUp", "Enter", "Tab", "Escape"].includes(key)) return;
  event.preventDefault();
  const next = (at + (key === "ArrowUp" ? items.length - 1 : 1)) % items.length;
  if (key.startsWith("Arrow")) items.forEach((it, place) => (it.ariaSelected = String(place === next)));
  else if (key === "Escape") listOf(box)?.replaceChildren();
  else complete(box, items[at].dataset.id ?? "");
}, true);

addEventListener("focusout", ({ target }) => target instanceof HTMLTextAreaElement && listOf(target)?.replaceChildren());
