// Small behaviours that any page can ask for with a data attribute.

document.addEventListener("click", async (event) => {
  for (const menu of document.querySelectorAll("details.menu[open]")) {
    if (!menu.querySelector("summary").contains(event.target)) menu.open = false;
  }
  const asking = event.target.closest("[data-confirm]");
  if (asking && !confirm(asking.dataset.confirm)) event.preventDefault();
  const copier = event.target.closest("[data-copy]");
  if (copier) {
    copier.previousElementSibling.select();
    // Browsers offer no clipboard on plain http, where the selection has to do.
    await navigator.clipboard?.writeText(copier.dataset.copy);
    copier.textContent = navigator.clipboard ? "Copied" : "Press Ctrl+C";
  }
});

document.addEventListener("keydown", (event) => {
  if (event.key !== "Escape") return;
  for (const menu of document.querySelectorAll("details.menu[open]")) {
    menu.open = false;
    menu.querySelector("summary").focus();
  }
});

// A menu hangs from its right edge, which on a phone may be too near the left one.
document.addEventListener("toggle", ({ target }) => {
  const list = target.matches(".menu[open]") && target.querySelector("div");
  if (!list) return;
  list.style.translate = "";
  list.style.translate = `${Math.max(0, 8 - list.getBoundingClientRect().left)}px`;
}, true);

// data-show-when="method=a,b" shows an element only while its form's field has one of those values.
function showWhatApplies() {
  for (const element of document.querySelectorAll("[data-show-when]")) {
    const [name, values] = element.dataset.showWhen.split("=");
    const chosen = new FormData(element.closest("form")).getAll(name);
    element.hidden = !chosen.some((value) => values.split(",").includes(value));
  }
}

// A browser refuses a form silently if the field at fault is out of sight.
document.addEventListener("invalid", ({ target }) => {
  for (let box = target.parentElement; box; box = box.parentElement) {
    if (box.matches("details")) box.open = true;
    if (box.matches("[data-show-when]")) box.hidden = false;
  }
}, true);

document.addEventListener("change", (event) => {
  showWhatApplies();
  if (event.target.closest("[data-submit-on-change]")) event.target.form.requestSubmit();
});
document.addEventListener("htmx:load", showWhatApplies);
showWhatApplies();

for (const tabs of document.querySelectorAll("nav.tabs")) {
  const leading = [...tabs.querySelectorAll("a")].filter((tab) => location.pathname.startsWith(tab.pathname));
  const current = leading.sort((a, b) => b.pathname.length - a.pathname.length)[0];
  if (current && !tabs.querySelector("[aria-current]")) {
    current.setAttribute("aria-current", "page");
    tabs.scrollLeft = current.offsetLeft - tabs.clientWidth / 2;
  }
}

// On a phone the sections are one row, which scrolls.
const here = document.querySelector(".sections [aria-current]");
if (here) here.closest(".sections > ul").scrollLeft = here.offsetLeft - (innerWidth - here.offsetWidth) / 2;

// The keyboard can scroll only what it can focus.
function focusableWhereScrolled() {
  for (const box of document.querySelectorAll(".scroll, .asked")) {
    if (box.scrollWidth > box.clientWidth || box.scrollHeight > box.clientHeight) box.tabIndex = 0;
  }
}
document.addEventListener("htmx:afterSettle", focusableWhereScrolled);
focusableWhereScrolled();
