// A judge's task: number keys answer, and unsent answers survive a reload. The form works without this.

import { settle } from "./settling.js";

const form = document.getElementById("task");
const send = document.getElementById("send");
const posts = [...form.querySelectorAll("fieldset")];
const chosen = (post) => post.querySelector(":checked");
const DRAFT = `draft ${location.pathname}`;

function moveTo(post) {
  (post ? (chosen(post) ?? post.querySelector("input")) : send).focus({ preventScroll: true });
  (post ?? send).scrollIntoView({ block: "nearest" });
}

const firstUnanswered = (from = 0) => [...posts.slice(from), ...posts].find((post) => !chosen(post));

function keepDraft() {
  const answers = posts.map((post) => chosen(post)?.value);
  try {
    localStorage.setItem(DRAFT, JSON.stringify({ task: form.elements.task.value, answers }));
  } catch {
    // A browser that refuses storage loses only the draft.
  }
}

function restoreDraft() {
  try {
    const draft = JSON.parse(localStorage.getItem(DRAFT));
    if (draft?.task !== form.elements.task.value) return;
    draft.answers.forEach((answer, place) => answer && (form.elements[`answer-${place}`].value = answer));
  } catch {
    // As above.
  }
}

document.addEventListener("keydown", (event) => {
  if (event.ctrlKey || event.metaKey || event.altKey) return;
  const post = document.activeElement.closest("fieldset");
  const place = post ? posts.indexOf(post) : posts.length;
  // By the key's position too, since some layouts need Shift for a digit.
  const digit = /^[1-9]$/.exec(event.key)?.[0] ?? /^Digit([1-9])$/.exec(event.code)?.[1];
  const target = post ?? firstUnanswered();
  const answer = digit && target?.querySelectorAll("input")[digit - 1];
  if (answer && !event.repeat) {
    answer.checked = true;
    keepDraft();
    moveTo(firstUnanswered(posts.indexOf(target)));
  } else if (event.key === "Backspace") {
    moveTo(posts[Math.max(place - 1, 0)]);
  } else {
    return;
  }
  event.preventDefault();
});

form.addEventListener("change", keepDraft);
settle();
restoreDraft();
moveTo(firstUnanswered());
