// Keys and small behaviours of the pages on which topics are read.

// data-key="ArrowRight j": either key presses the element, or puts the cursor in it.
document.addEventListener("keydown", (event) => {
  const { target, key } = event;
  const renaming = target.closest(".rename[open]");
  if (key === "Escape" && renaming) {
    renaming.querySelector("form")?.reset();
    renaming.open = false;
    renaming.querySelector("summary").focus();
  }
  const isBusy = target.closest("input:not([type=checkbox]), select, textarea, .scroll, dialog");
  if (isBusy || event.defaultPrevented || event.ctrlKey || event.metaKey || event.altKey) return;
  if (event.shiftKey && key.startsWith("Arrow")) return;
  const element = [...document.querySelectorAll("[data-key]")].find((each) => each.dataset.key.split(" ").includes(key));
  if (!element) return;
  event.preventDefault();
  if (element.matches("input")) element.focus();
  else element.click();
});

// The field is ready at once, before the next key arrives.
document.addEventListener("click", (event) => {
  const rename = event.target.closest(".rename:not([open]) > summary")?.parentElement;
  if (!rename) return;
  event.preventDefault();
  rename.open = true;
  const field = rename.querySelector("input:not([type=hidden])");
  field?.focus();
  field?.select();
});

// data-narrows="selector": typing hides those of the elements that lack the text.
document.addEventListener("input", ({ target }) => {
  if (!target.dataset.narrows) return;
  const wanted = target.value.trim().toLowerCase();
  for (const each of document.querySelectorAll(target.dataset.narrows)) each.hidden = !each.textContent.toLowerCase().includes(wanted);
});
