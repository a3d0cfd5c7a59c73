// Posts forms as JSON. A field named `a.0.b` is `{a: [{b: …}]}`.
import { request } from "./access.js";
import { go, page, refresh, refreshSoon } from "./live.js";
import { toast } from "./toasts.js";

const TYPING_MS = 200;

export async function post(action, body) {
  const options = { method: "POST", headers: { "content-type": "application/json" }, body: JSON.stringify(body) };
  const response = await request(action, options).catch(() => {
    throw new Error("The server is not answering, so this may not have been done.");
  });
  const isJson = response.headers.get("content-type") === "application/json";
  const reply = isJson ? await response.json() : { message: await response.text() };
  if (!response.ok || reply.is_error) throw new Error([reply.message ?? reply.summary, reply.hint].filter(Boolean).join("\n"));
  return reply;
}

function isChanged(field) {
  if (field.type === "checkbox" || field.type === "radio") return field.checked !== field.defaultChecked;
  if (field.options) return field.selectedIndex !== Math.max(0, [...field.options].findIndex((it) => it.defaultSelected));
  return field.value !== field.defaultValue;
}

function valueOf({ type, value, checked, dataset }) {
  if (type === "checkbox") return checked;
  if (dataset.kind === "lines") return value.split("\n").filter((line) => line.trim());
  if (dataset.kind === "numbers") return value.split(",").map(Number);
  if (dataset.kind === "optional") return value || null;
  if (type === "number" || dataset.kind === "json") return value === "" ? null : type === "number" ? Number(value) : JSON.parse(value);
  return value;
}

// A patch holds only what was changed, so that it undoes nobody else's change.
function fieldsOf(form) {
  const isHidden = (field) => field.closest("[data-when]")?.checkVisibility() === false;
  const isGiven = "patch" in form.dataset ? isChanged : (field) => field.value !== "";
  const named = [...form.querySelectorAll("[name]")].filter((field) => field.type !== "radio" || field.checked);
  return named.filter((field) => isGiven(field) && !isHidden(field));
}

function read(form) {
  const body = JSON.parse(form.dataset.given ?? "{}");
  for (const field of fieldsOf(form)) {
    const steps = field.name.split(".");
    const inner = (outer, step, place) => (outer[step] ??= steps[place + 1] === "0" ? [] : {});
    steps.slice(0, -1).reduce(inner, body)[steps.at(-1)] = valueOf(field);
  }
  return body;
}

const serialize = (form) => JSON.stringify([...new FormData(form)]);
// A field named `action` hides the form's own.
const actionOf = (form) => form.getAttribute("action");

async function submit(form) {
  const { confirm: question, then, done } = form.dataset;
  if (form.ariaBusy || (question && !confirm(question))) return;
  const [sent, isAuto] = [serialize(form), "auto" in form.dataset];
  form.ariaBusy = "true";
  try {
    const { data } = await post(actionOf(form), read(form));
    form.closest("dialog")?.close();
    if (form.dataset.drafts) page.draft = "";
    if (done) toast(done);
    // A form that shows stored values keeps the new ones until the page has them too.
    const isPatch = "patch" in form.dataset;
    if (!isPatch && serialize(form) === sent) form.reset();
    await (then ? go(then.replace(/\{(\w+)\}/, (_, key) => encodeURIComponent(data[key]))) : refresh());
    if (isPatch && serialize(form) === sent) form.reset();
  } catch (error) {
    showError(form, error instanceof SyntaxError ? 'Write this as JSON, such as [1, 2] or {"a": 1}.' : error.message);
    if (isAuto && !(error instanceof SyntaxError)) form.reset();
  }
  form.ariaBusy = null;
  if (isAuto && form.isConnected && serialize(form) !== sent && fieldsOf(form).length) form.requestSubmit();
}

// The box is emptied at once, so that typing can go on. Text that cannot be sent is put back.
let outbox = Promise.resolve();
function send(form) {
  const [box, body] = [form.querySelector("textarea"), read(form)];
  const text = box.value;
  box.value = "";
  outbox = outbox.then(() => post(actionOf(form), body)).then(() => void refreshSoon(), (error) => {
    box.value = [text, box.value].filter(Boolean).join("\n");
    toast(error.message, true);
  });
}

// A toast would be behind an open dialog.
function showError(form, text) {
  const field = form.closest("dialog[open]") && form.querySelector("button");
  if (!field) return toast(text, true);
  field.setCustomValidity(text);
  field.reportValidity();
  setTimeout(() => field.setCustomValidity(""), 4000);
  form.addEventListener("input", () => field.setCustomValidity(""), { once: true });
}

function filter(form) {
  go(`${actionOf(form)}?${new URLSearchParams([...new FormData(form)].filter(([, value]) => value))}`, true);
}

addEventListener("submit", (event) => {
  const form = event.target;
  if (form.getAttribute("method") === "dialog") return;
  event.preventDefault();
  (form.matches(".filters") ? filter : form.matches(".composer") ? send : submit)(form);
});

let typing;
addEventListener("input", ({ target }) => {
  const { form } = target;
  if (target.dataset.mirrors) form.elements[target.dataset.mirrors].value = target.value;
  clearTimeout(typing);
  typing = setTimeout(() => {
    if (!form?.isConnected) return;
    if (form.matches(".filters")) filter(form);
    if (!form.matches("[data-drafts]")) return;
    const drafted = Object.entries(read(form)).filter(([key]) => form.dataset.drafts.split(" ").includes(key));
    page.draft = JSON.stringify(Object.fromEntries(drafted));
    refreshSoon();
  }, TYPING_MS);
});

addEventListener("change", ({ target }) => target.form?.matches("[data-auto]") && target.form.requestSubmit());

addEventListener("keydown", (event) => {
  if (event.key !== "Enter" || event.shiftKey || event.isComposing || !event.target.matches("[data-sends]")) return;
  event.preventDefault();
  event.target.form.requestSubmit();
});

addEventListener("click", ({ target }) => document.getElementById(target.closest("[data-opens]")?.dataset.opens)?.showModal());
