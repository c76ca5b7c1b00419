// A key presses the control that names it. Keys are dropped while a decision is on its way, so none lands on an unseen post.

document.addEventListener("keydown", (event) => {
  if (event.repeat || event.ctrlKey || event.metaKey || event.altKey || event.target.closest("select")) return;
  if (event.key === "Enter" && event.target.closest("a, button, summary")) return;
  const key = event.key.length === 1 ? event.key.toLowerCase() : event.key;
  const control = [...document.querySelectorAll("#queue [data-key]")].find((each) => each.dataset.key === key);
  if (!control) return;
  event.preventDefault();
  if (!document.querySelector("#queue.htmx-request, #queue .htmx-request")) control.click();
});

function showThePost() {
  const asked = document.querySelector(".asked");
  if (asked) asked.scrollTop = asked.querySelector(".main").offsetTop;
}
document.addEventListener("htmx:afterSwap", showThePost);
showThePost();
