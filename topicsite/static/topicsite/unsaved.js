// The browser asks before a page is left with changed text in a form marked `data-unsaved`.

let sent = null;
addEventListener("submit", (event) => (sent = event.defaultPrevented ? null : event.target));
addEventListener("pageshow", () => (sent = null));

addEventListener("beforeunload", (event) => {
  const fields = [...document.querySelectorAll("[data-unsaved] :is(input[type=text], textarea)")];
  if (fields.some((field) => field.form !== sent && field.value !== field.defaultValue)) event.preventDefault();
  sent = null;
});
