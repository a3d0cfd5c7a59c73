// Keeps what has been typed and not sent, so that it is back when its form is. A form that has such
// changes is marked `data-unsaved`.
import { actionOf, canBeTicked, isChanged, namedFields } from "./fields.js";

const FORMS = "form[method=post]:not([data-auto], .inline)";

/** @typedef {Record<string, string | boolean>} Changes */
/** @type {Record<string, Changes>} */
const kept = JSON.parse(sessionStorage.unsaved ?? "{}");
/** @type {WeakSet<HTMLFormElement>} */
const restored = new WeakSet();

/** @type {(form: HTMLFormElement) => string} */
const keyOf = (form) => [actionOf(form), form.dataset.given, namedFields(form)[0]?.name].join(" ");
/** @type {(field: import("./fields.js").Field) => string} */
const nameOf = (field) => (field.type === "radio" ? `${field.name} ${field.value}` : field.name);

/** @type {(form: HTMLFormElement) => void} */
export function keep(form) {
  const changed = namedFields(form).filter(isChanged);
  form.toggleAttribute("data-unsaved", changed.length > 0);
  if (changed.length) kept[keyOf(form)] = Object.fromEntries(changed.map((it) => [nameOf(it), canBeTicked(it) ? it.checked : it.value]));
  else delete kept[keyOf(form)];
  sessionStorage.unsaved = JSON.stringify(kept);
}

/** @type {(form: HTMLFormElement) => void} */
function restore(form) {
  const changes = kept[keyOf(form)];
  restored.add(form);
  if (!changes) return;
  for (const field of namedFields(form).filter((it) => nameOf(it) in changes)) {
    Object.assign(field, { [canBeTicked(field) ? "checked" : "value"]: changes[nameOf(field)] });
  }
  form.dispatchEvent(new Event("input", { bubbles: true }));
}

/** @type {(event: Event) => HTMLFormElement | null} */
const formOf = ({ target }) => /** @type {Element} */ (target).closest(FORMS);

addEventListener("shown", () => {
  for (const form of /** @type {NodeListOf<HTMLFormElement>} */ (document.querySelectorAll(FORMS))) {
    if (!restored.has(form)) restore(form);
    keep(form);
  }
});

addEventListener("input", (event) => {
  const form = formOf(event);
  if (form) keep(form);
});

addEventListener("reset", (event) => {
  const form = formOf(event);
  // The fields are reset only after this event.
  if (form) setTimeout(() => keep(form));
});

addEventListener("beforeunload", (event) => Object.keys(kept).length && event.preventDefault());
