// Reads a form's fields as JSON. A field named `a.0.b` is `{a: [{b: …}]}`.

/** @typedef {HTMLInputElement | HTMLSelectElement | HTMLTextAreaElement} Field */

/** @type {(form: HTMLFormElement) => Field[]} */
export const namedFields = (form) => Array.from(/** @type {NodeListOf<Field>} */ (form.querySelectorAll("[name]:not([type=file])")));

/** @type {(form: Element) => string} A field named `action` hides the form's own. */
export const actionOf = (form) => form.getAttribute("action") ?? "";

/** @type {(field: Field) => field is HTMLInputElement} */
export const canBeTicked = (field) => field.type === "checkbox" || field.type === "radio";

/** @type {(field: Field) => boolean} */
export function isChanged(field) {
  if (field instanceof HTMLSelectElement) return field.selectedIndex !== Math.max(0, [...field.options].findIndex((it) => it.defaultSelected));
  return canBeTicked(field) ? field.checked !== field.defaultChecked : field.value !== field.defaultValue;
}

/** @type {(field: Field) => unknown} */
function valueOf(field) {
  const { type, value, dataset } = field;
  if (type === "checkbox") return canBeTicked(field) && field.checked;
  if (dataset.kind === "lines") return value.split("\n").filter((line) => line.trim());
  if (dataset.kind === "words") return value.split(/[\s,]+/).filter(Boolean);
  const isAPoint = dataset.kind === "place" && /^[-\d.\s]+(,[-\d.\s]+){2}$/.test(value);
  if (dataset.kind === "numbers" || isAPoint) return value.split(",").map(Number);
  if (dataset.kind === "optional") return value || null;
  if (type === "number" || dataset.kind === "json") return value === "" ? null : type === "number" ? Number(value) : JSON.parse(value);
  return value;
}

/** @type {(form: HTMLFormElement) => Field[]} A patch holds only what was changed, so that it undoes nobody else's change. */
export function givenFields(form) {
  const isHidden = (/** @type {Field} */ field) => field.closest("[data-when]")?.checkVisibility() === false;
  const isGiven = "patch" in form.dataset ? isChanged : (/** @type {Field} */ field) => field.value !== "";
  const named = namedFields(form).filter((field) => field.type !== "radio" || (canBeTicked(field) && field.checked));
  return named.filter((field) => isGiven(field) && !isHidden(field));
}

/** @type {(form: HTMLFormElement) => Record<string, any>} */
export function read(form) {
  const body = JSON.parse(form.dataset.given ?? "{}");
  for (const field of givenFields(form)) {
    const steps = field.name.split(".");
    /** @type {(outer: any, step: string, place: number) => any} */
    const inner = (outer, step, place) => (outer[step] ??= steps[place + 1] === "0" ? [] : {});
    steps.slice(0, -1).reduce(inner, body)[steps[steps.length - 1]] = valueOf(field);
  }
  return body;
}
