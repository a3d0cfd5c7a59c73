// Runs before the page is drawn, so that it never flashes in the other theme.
{
  const root = document.documentElement;
  const system = () => (matchMedia("(prefers-color-scheme: dark)").matches ? "dark" : "light");
  root.dataset.theme = localStorage.theme ?? "";
  addEventListener("click", ({ target }) => {
    if (!target.closest("[data-theme-switch]")) return;
    const next = (root.dataset.theme || system()) === "dark" ? "light" : "dark";
    root.dataset.theme = localStorage.theme = next === system() ? "" : next;
  });
}
