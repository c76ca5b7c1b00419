// The bar that moves ticked posts counts them, and keeps in view while there are any.

{
  const form = document.getElementById("move-posts");
  const boxes = () => [...document.querySelectorAll("input[name=post][form=move-posts]")];
  const all = form.querySelector("[data-tick-posts]");

  function count(event) {
    if (event?.target === all) for (const box of boxes()) box.checked = all.checked;
    const ticked = new Set(boxes().filter((box) => box.checked).map((box) => box.value)).size;
    const words = ticked ? `${ticked} post${ticked > 1 ? "s" : ""}` : "the ticked posts";
    form.querySelector("[data-ticked-count]").textContent = words;
    form.querySelector("button").disabled = !ticked;
    form.classList.toggle("in-use", ticked > 0);
  }

  document.addEventListener("change", count);
  document.addEventListener("htmx:afterSettle", count);
  count();
}
