// A key presses the control that names it. Keys are dropped while a decision is on its way, so none lands on an unseen post.

import { settle } from "./settling.js";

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
  settle();
}
document.addEventListener("htmx:afterSwap", showThePost);
showThePost();

function sayItFailed(cause) {
  const problem = document.querySelector("#problem");
  problem.textContent = cause;
  problem.hidden = false;
  problem.scrollIntoView({ block: "nearest" });
}
for (const name of ["htmx:sendError", "htmx:timeout"]) {
  document.addEventListener(name, () => sayItFailed("That may not have been saved: the site did not answer. Try again."));
}
document.addEventListener("htmx:beforeOnLoad", (event) => {
  // An expired login would otherwise lead to the sign-in page, with no word of the lost decision.
  if (event.detail.xhr.responseText.includes('id="queue"')) return;
  event.preventDefault();
  sayItFailed(
    event.detail.xhr.status >= 500
      ? "That may not have been saved: the site had a fault. Try again."
      : "That was not saved. You may have been signed out, or lost access. Reload the page.",
  );
});
