// data-tick-all="name" ticks every checkbox of that name in its form, or clears them if all are ticked.

document.addEventListener("click", (event) => {
  const button = event.target.closest("[data-tick-all]");
  if (!button) return;
  const boxes = [...button.form.elements].filter((field) => field.name === button.dataset.tickAll);
  const tick = boxes.some((box) => !box.checked);
  for (const box of boxes) box.checked = tick;
});
