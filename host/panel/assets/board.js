// Moves cards between columns, by dragging or by keys.
import { post } from "./forms.js";
import { page, refresh } from "./live.js";
import { toast } from "./toasts.js";

let dragged;

async function move(card, column) {
  if (column && !column.contains(card)) {
    const change = { task: card.dataset.task, status: column.dataset.status };
    await post("/api/tools/studio_task_update", change).catch((error) => toast(error.message, true));
  }
  refresh();
}

function mark(column) {
  for (const other of document.querySelectorAll(".column")) other.classList.toggle("target", other === column);
}

function release(column) {
  const card = dragged;
  [dragged, page.isHeld] = [null, false];
  mark(null);
  if (card) move(card, column);
}

addEventListener("dragstart", ({ target }) => {
  dragged = target.closest?.("[data-task]");
  page.isHeld = Boolean(dragged);
});

addEventListener("dragover", (event) => {
  if (!dragged) return;
  event.preventDefault();
  mark(event.target.closest(".column"));
});

addEventListener("drop", (event) => {
  if (!dragged) return;
  event.preventDefault();
  release(event.target.closest(".column"));
});

addEventListener("dragend", () => release(null));

addEventListener("keydown", (event) => {
  const card = event.target.closest("[data-task]");
  if (!card || !event.key.startsWith("Arrow") || event.altKey || event.metaKey) return;
  event.preventDefault();
  const way = ["ArrowLeft", "ArrowUp"].includes(event.key) ? "previousElementSibling" : "nextElementSibling";
  if (["ArrowUp", "ArrowDown"].includes(event.key)) return card[way]?.focus();
  let column = card.closest(".column")[way];
  if (event.shiftKey) return move(card, column);
  while (column && !column.querySelector("[data-task]")) column = column[way];
  column?.querySelector("[data-task]").focus();
});
