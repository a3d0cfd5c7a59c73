const SECONDS = 7;
const MOST = 4;
const REMEMBERED = 100;

function raise(toast) {
  const shelf = document.getElementById("toasts");
  shelf.append(toast);
  if (shelf.children.length > MOST) shelf.firstChild.remove();
  setTimeout(() => toast.remove(), SECONDS * 1000);
}

export function toast(text, isBad = false) {
  const className = isBad ? "toast bad" : "toast";
  raise(Object.assign(document.createElement("div"), { className, textContent: text }));
}

// The server lists what is recent, and each is shown once.
export function showNews() {
  const seen = JSON.parse(sessionStorage.news ?? "[]");
  for (const item of document.getElementById("news").children) {
    if (seen.includes(item.dataset.news)) continue;
    seen.push(item.dataset.news);
    raise(item.cloneNode(true));
  }
  sessionStorage.news = JSON.stringify(seen.slice(-REMEMBERED));
}
