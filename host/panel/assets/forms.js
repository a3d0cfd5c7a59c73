// Posts forms, and says what was wrong with them.
import { request } from "./access.js";
import { actionOf, givenFields, namedFields, read } from "./fields.js";
import { go, page, refresh, refreshSoon } from "./live.js";
import { toast } from "./toasts.js";
import { keep } from "./unsaved.js";

const TYPING_MS = 200;

// A file is sent as it is, and the rest then goes in the address.
export async function post(action, given, file) {
  const json = JSON.stringify(given);
  const address = file ? `${action}?${new URLSearchParams({ name: file.name, given: json })}` : action;
  const options = file ? { body: file } : { headers: { "content-type": "application/json" }, body: json };
  const response = await request(address, { method: "POST", ...options }).catch(() => {
    throw new Error("The server is not answering, so this may not have been done.");
  });
  const isJson = response.headers.get("content-type") === "application/json";
  const reply = isJson ? await response.json() : { message: await response.text() };
  if (!response.ok || reply.is_error) throw new Error([reply.message ?? reply.summary, reply.hint].filter(Boolean).join("\n"));
  return reply;
}

const serialize = (form) => JSON.stringify([...new FormData(form)]);

async function submit(form) {
  const { confirm: question, then, done } = form.dataset;
  if (form.ariaBusy || (question && !confirm(question))) return;
  const [sent, isAuto] = [serialize(form), "auto" in form.dataset];
  form.ariaBusy = "true";
  try {
    const { data } = await post(actionOf(form), read(form), form.querySelector("[type=file]")?.files[0]);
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
  if (isAuto && form.isConnected && serialize(form) !== sent && givenFields(form).length) form.requestSubmit();
}

// The box is emptied at once, so that typing can go on. Text that cannot be sent is put back.
let outbox = Promise.resolve();
function send(form) {
  const [box, body] = [form.querySelector("textarea"), read(form)];
  const text = box.value;
  box.value = "";
  keep(form);
  outbox = outbox.then(() => post(actionOf(form), body)).then(() => void refreshSoon(), (error) => {
    box.value = [text, box.value].filter(Boolean).join("\n");
    keep(form);
    toast(error.message, true);
  });
}

// A tool's error names its argument in backticks. The person knows that field by its label.
function showError(form, text) {
  const isNamed = ({ name }) => [name, name.split(".").at(-1), `--${name.replaceAll("_", "-")}`].some((it) => text.includes(`\`${it}\``) || text.startsWith(`${it} `));
  const named = [...namedFields(form), ...form.querySelectorAll("[type=file]")].find(isNamed);
  const label = named?.closest(".field")?.firstElementChild.textContent;
  const words = text.replace(/\n`playcrew tools.*/, "");
  const message = label ? words.replace(/^`[^`]+`/, label) : words;
  // A toast would be behind an open dialog.
  const place = form.closest("dialog[open]")?.querySelector("[role=alert]");
  if (place) place.textContent = message;
  else toast(message, true);
  named?.focus();
  named?.setAttribute("aria-invalid", "true");
  const clear = () => {
    place?.replaceChildren();
    named?.removeAttribute("aria-invalid");
  };
  for (const type of ["input", "reset"]) form.addEventListener(type, clear, { once: true });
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
function onEdit({ target }) {
  const form = target.closest("form");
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
}
addEventListener("input", onEdit);
addEventListener("reset", (event) => event.target.matches("[data-drafts]") && onEdit(event));

// What a button does may put another one under the pointer, so a double-click counts as one click.
addEventListener("click", (event) => {
  if (event.detail < 2 || !event.target.closest("button")) return;
  event.preventDefault();
  event.stopPropagation();
}, true);

addEventListener("change", ({ target }) => target.form?.matches("[data-auto]") && target.form.requestSubmit());

addEventListener("keydown", (event) => {
  if (event.key !== "Enter" || event.shiftKey || event.isComposing || event.defaultPrevented || !event.target.matches("[data-sends]")) return;
  event.preventDefault();
  event.target.form.requestSubmit();
});

addEventListener("click", ({ target }) => document.getElementById(target.closest("[data-opens]")?.dataset.opens)?.showModal());
