// Shows how much of an upload has been sent. htmx sends the form.

const form = document.querySelector("form[data-most-bytes]");
const bar = form.querySelector("progress");
const picker = form.querySelector("input[type=file]");

picker.addEventListener("change", () => {
  const bytes = [...picker.files].reduce((sum, file) => sum + file.size, 0);
  picker.setCustomValidity(bytes > Number(form.dataset.mostBytes) ? form.dataset.tooLarge : "");
  picker.reportValidity();
});
form.addEventListener("htmx:xhr:progress", ({ detail }) => {
  bar.hidden = false;
  if (detail.lengthComputable) bar.value = detail.loaded / detail.total;
});
form.addEventListener("htmx:afterRequest", ({ detail }) => {
  bar.hidden = true;
  if (!detail.successful) form.querySelector("#upload-errors").textContent = "The upload did not get through. Try again.";
});
