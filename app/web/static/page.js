// Conveniences only: every page works without this script.
const RELOAD_MILLISECONDS = 3000;

function offerThemeSwitch(button) {
  button.hidden = false;
  button.addEventListener("click", () => {
    const root = document.documentElement;
    const system = matchMedia("(prefers-color-scheme: dark)").matches ? "dark" : "light";
    const other = (root.dataset.theme || system) === "dark" ? "light" : "dark";
    root.dataset.theme = other === system ? "" : other;
    localStorage.setItem("gradeline-theme", root.dataset.theme);
  });
}

function moveBetweenStops(step) {
  const stops = [...document.querySelectorAll("[data-stop]")].filter((stop) => stop.checkVisibility());
  const at = stops.indexOf(document.activeElement.closest("[data-stop]"));
  const next = at < 0 ? stops.find((stop) => stop.getBoundingClientRect().bottom > 0) : stops[at + step];
  next?.focus({ preventScroll: true });
  next?.scrollIntoView({ block: "center" });
}

const SHORTCUTS = new Map([
  ["j", () => moveBetweenStops(1)],
  ["k", () => moveBetweenStops(-1)],
  ["/", () => document.querySelector("input[type=search]")?.focus()],
]);

document.addEventListener("keydown", (event) => {
  const typing = event.target.closest("input, select, textarea");
  if (SHORTCUTS.has(event.key) && !(typing || event.ctrlKey || event.metaKey || event.altKey)) {
    event.preventDefault();
    SHORTCUTS.get(event.key)();
  }
});

offerThemeSwitch(document.querySelector("[data-theme-switch]"));
if (document.querySelector("[data-reload]")) {
  setTimeout(() => location.reload(), RELOAD_MILLISECONDS);
}
