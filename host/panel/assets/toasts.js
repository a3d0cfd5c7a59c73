const SECONDS = 7;
const MAX_TOASTS = 4;
const REMEMBERED = 100;

function display(toast) {
  const container = document.getElementById("toasts");
  container.append(toast);
  if (container.children.length > MAX_TOASTS) container.firstChild.remove();
  setTimeout(() => toast.remove(), SECONDS * 1000);
}

export function toast(text, isBad = false) {
  const className = isBad ? "toast bad" : "toast";
  display(Object.assign(document.createElement("div"), { className, textContent: text }));
}

// The server lists the recent events, and each is shown once.
export function showNewToasts() {
  const seen = JSON.parse(sessionStorage.news ?? "[]");
  for (const item of document.getElementById("news").children) {
    if (seen.includes(item.dataset.news)) continue;
    seen.push(item.dataset.news);
    display(item.cloneNode(true));
  }
  sessionStorage.news = JSON.stringify(seen.slice(-REMEMBERED));
}
