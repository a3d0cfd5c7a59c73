// A card takes an answer only once it has stood still long enough to be read. So a click that
// was meant for something else cannot allow a call.

const SETTLE_MS = 700;

/** @type {WeakMap<Element, {top: number, since: number}>} */
const places = new WeakMap();

/**
 * @param {Element} card
 * @returns {number} Milliseconds until it can be answered.
 */
function timeToSettle(card) {
  const top = /** @type {HTMLElement} */ (card).offsetTop;
  if (places.get(card)?.top !== top) places.set(card, { top, since: performance.now() });
  return (places.get(card)?.since ?? 0) + SETTLE_MS - performance.now();
}

/** @type {number | undefined} */
let timer;

/** @returns {void} */
function mark() {
  clearTimeout(timer);
  for (const card of document.querySelectorAll(".ask")) {
    const isEarly = timeToSettle(card) > 0;
    for (const button of card.querySelectorAll("button")) button.ariaDisabled = isEarly ? "true" : null;
  }
  if (document.querySelector(".ask [aria-disabled]")) timer = setTimeout(mark, SETTLE_MS / 7);
}

addEventListener("shown", mark);

addEventListener("click", (event) => {
  const card = /** @type {Element} */ (event.target).closest(".ask button")?.closest(".ask");
  if (!card || timeToSettle(card) <= 0) return;
  event.preventDefault();
  mark();
});
