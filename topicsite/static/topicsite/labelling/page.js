// Draws the labelling page and turns keys and taps into answers. A key acts on the post that is drawn,
// and the next post is drawn before the next key is handled.

import { settle } from "../settling.js";
import { Deck } from "./deck.js";

const COMMAND_KEYS = { Backspace: "undo", ArrowLeft: "back", ArrowRight: "forward", "-": "skip", "!": "flag", "?": "guidelines", "/": "find" };
const PACE_OVER = 20;

const $ = (id) => document.getElementById(id);
const setup = JSON.parse($("setup").textContent);
const deck = new Deck($("desk").dataset.exchange, setup, draw);
const labelledAt = [];
// The post and the state that are drawn, and which question is being asked.
let shown = { card: null, state: null, step: 0 };
let hasTyped = false;

const question = () => setup.questions[shown.step];
const plain = (text) => text.normalize("NFD").replace(/\p{Diacritic}/gu, "").toLowerCase();
const needsPicker = () => question().options.some((option) => !option.key);

function element(tag, properties = {}, ...children) {
  const made = Object.assign(document.createElement(tag), properties);
  made.append(...children);
  return made;
}

function postElement(post, className, ...marks) {
  const columns = (post.columns ?? []).map(([name, value]) => element("span", {}, `${name}: ${value}`));
  const header = element("header", {}, element("b", {}, post.author), element("span", {}, post.time), ...columns, ...marks);
  return element("article", { className: `post ${className}` }, header, element("p", { dir: "auto" }, post.text));
}

function matchingOptions() {
  const written = $("picker").value.trim();
  const typed = plain(written);
  const rank = ({ name }) => [name.toLowerCase() === written.toLowerCase(), plain(name) === typed, plain(name).startsWith(typed), true].indexOf(true);
  return question().options.filter(({ name }) => plain(name).includes(typed)).sort((a, b) => (typed ? rank(a) - rank(b) : 0));
}

/** The answer so far, less what this version of the codebook no longer offers. */
function chosenOptions() {
  const given = deck.answers[question().id] ?? [];
  return question().options.map((option) => option.id).filter((id) => given.includes(id));
}

function drawOptions() {
  const chosen = chosenOptions();
  const buttons = matchingOptions().map((option) => {
    const key = option.key && !needsPicker() ? [element("kbd", {}, option.key)] : [];
    const button = element("button", { title: option.definition }, ...key, element("span", {}, option.name));
    button.style.setProperty("--colour", option.colour);
    button.setAttribute("aria-pressed", chosen.includes(option.id));
    button.dataset.option = option.id;
    return button;
  });
  $("options").replaceChildren(...buttons);
  $("options").classList.toggle("searched", Boolean($("picker").value.trim()));
}

function drawQuestion() {
  const position = setup.questions.length > 1 ? `${shown.step + 1} of ${setup.questions.length}: ` : "";
  $("question").textContent = position + question().text;
  $("confirm").hidden = question().kind !== "multiple";
  $("picker").value = "";
  hasTyped = false;
  $("picker").hidden = !needsPicker();
  drawOptions();
  if (needsPicker()) $("picker").focus({ preventScroll: true });
}

function drawCard({ post, state }) {
  const labelled = state.status === "labelled" && (deck.statusOf(state) === "open" ? "A question was added" : "Labelled");
  const marks = [state.status === "skipped" && "Skipped", labelled, state.is_flagged && `Flagged ${state.note}`];
  const badges = marks.filter(Boolean).map((mark) => element("b", { className: "badge" }, mark));
  $("post").replaceChildren(...post.thread.map((parent) => postElement(parent, "parent")), postElement(post, "main", ...badges));
  $("post").scrollTop = $("post").querySelector(".main").offsetTop;
}

function saveState() {
  const waiting = deck.outbox.all.length;
  if (deck.outbox.connection !== "up") return [waiting ? `Not saved yet: ${waiting}. Trying again` : "No connection. Trying again", "bad"];
  if (waiting) return ["Saving…", ""];
  if (deck.problem) return ["Not saved", "bad"];
  return deck.hasDraft ? ["Post not finished", "warn"] : ["Saved", "good"];
}

function drawStatus() {
  const [words, tone] = saveState();
  Object.assign($("saving"), { textContent: words, className: `badge ${tone}` });
  $("signed-out").hidden = deck.outbox.connection !== "signed out";
  $("new-codebook").hidden = deck.latestCodebook <= setup.codebookVersion;
  Object.assign($("problem"), { textContent: deck.problem, hidden: !deck.problem });
  if (!deck.counts) return;
  const { open, labelled, skipped } = deck.counts;
  const total = open + labelled + skipped;
  const recent = labelledAt.slice(-PACE_OVER);
  const perMinute = recent.length > 2 ? (60000 * (recent.length - 1)) / (recent.at(-1) - recent[0]) : 0;
  const pace = perMinute && open ? ` · ${Math.round(perMinute)} a minute · about ${Math.ceil(open / perMinute)} min left` : "";
  $("progress").textContent = `${(total - open).toLocaleString("en")} of ${total.toLocaleString("en")}${pace}`;
  $("bar").value = total ? (total - open) / total : 1;
  const noneLeft = total ? "You have no posts left. Thank you." : "No post has been given to you yet.";
  const idle = $("new-codebook").hidden ? noneLeft : "Reload the page: the new codebook may have more questions for you.";
  $("all-done").textContent = deck.isClosed ? "This round takes no more labels from you." : idle;
  document.querySelector("[data-do=review]").hidden = !skipped || deck.isClosed;
}

function draw() {
  const { card } = deck;
  $("post").hidden = $("answering").hidden = !card;
  $("finished").hidden = Boolean(card) || !deck.isExhausted;
  $("waiting").hidden = Boolean(card) || deck.isExhausted;
  for (const button of document.querySelectorAll("[data-do=skip], [data-do=flag]")) button.disabled = !card;
  const isAnother = card !== shown.card;
  if (isAnother) settle();
  if (!card) shown = { card, state: null, step: 0 };
  else if (isAnother || card.state !== shown.state) {
    shown = { card, state: card.state, step: isAnother || card.state.answers !== shown.state.answers ? deck.step : shown.step };
    drawCard(card);
    drawQuestion();
  }
  drawStatus();
}

function ask(step) {
  shown = { ...shown, state: deck.card.state, step };
  settle();
  drawQuestion();
  drawStatus();
}

/** Give the shown question these labels, and go to that step. The one after the last is the next post. */
function answer(options, step) {
  const next = setup.questions[step];
  if (!deck.answer({ ...deck.answers, [question().id]: options }, next?.id)) return;
  if (next) ask(step);
  else labelledAt.push(performance.now());
}

function choose(optionId) {
  if (question().kind !== "multiple") return answer([optionId], shown.step + 1);
  const chosen = chosenOptions();
  answer(chosen.includes(optionId) ? chosen.filter((each) => each !== optionId) : [...chosen, optionId], shown.step);
}

const commands = {
  undo: () => (deck.card && shown.step > deck.firstUnsaved ? ask(shown.step - 1) : deck.undo()),
  back: () => deck.back(),
  forward: () => deck.forward(),
  review: () => deck.reviewSkipped(),
  skip: () => deck.card && deck.skip(),
  confirm: () => deck.card && question().kind === "multiple" && answer(chosenOptions(), shown.step + 1),
  guidelines: () => $("guidelines").showModal(),
  find() {
    if (!deck.card) return;
    $("picker").hidden = false;
    $("picker").focus();
  },
  stopFinding() {
    drawQuestion();
    $("picker").blur();
  },
  flag() {
    if (!deck.card) return;
    $("note").value = deck.card.state.note;
    $("flag").querySelector("[value=clear]").hidden = !deck.card.state.is_flagged;
    $("flag").showModal();
  },
};

// On submit, not on close: closing fires later, when another key may have moved on to the next post.
$("flag").addEventListener("submit", ({ submitter }) => {
  if (submitter.value === "flag") deck.flag(true, $("note").value);
  if (submitter.value === "clear") deck.flag(false, "");
});

// Labels lie under a dialog's buttons.
for (const dialog of document.querySelectorAll("dialog")) dialog.addEventListener("submit", settle);

$("picker").addEventListener("input", () => {
  hasTyped = true;
  drawOptions();
});

$("desk").addEventListener("click", (event) => {
  const button = event.target.closest("button");
  if (!button) return;
  if (event.detail) button.blur();
  if (button.dataset.option) choose(button.dataset.option);
  else commands[button.dataset.do]();
});

function actionFor(event) {
  if ((event.ctrlKey || event.metaKey) && event.key === "z") return commands.undo;
  if (event.ctrlKey || event.metaKey || event.altKey) return null;
  const isPicking = event.target === $("picker");
  if (isPicking && event.key === "Escape") return commands.stopFinding;
  // One Backspace too many, in clearing what was typed, must not undo the last post.
  if (isPicking && hasTyped && event.key === "Backspace") return null;
  if (isPicking && $("picker").value) {
    const [best] = matchingOptions();
    return event.key === "Enter" && best ? () => choose(best.id) : null;
  }
  if (event.key === "Enter") return event.target.closest("a, button, summary") ? null : commands.confirm;
  if (COMMAND_KEYS[event.key]) return commands[COMMAND_KEYS[event.key]];
  if (!deck.card || isPicking) return null;
  if (needsPicker()) return void (event.key.length === 1 && event.key !== " " && commands.find());
  const option = question().options.find(({ key }) => key === event.key.toLowerCase());
  return option && (() => choose(option.id));
}

document.addEventListener("keydown", (event) => {
  if (document.querySelector("dialog[open]")) {
    if (event.key === "?" && $("guidelines").open) $("guidelines").close();
    return;
  }
  const action = actionFor(event);
  if (!action) return;
  event.preventDefault();
  // A key that is held down would label posts unseen.
  if (!event.repeat) action();
});

addEventListener("beforeunload", (event) => deck.outbox.connection !== "up" && deck.outbox.all.length && event.preventDefault());
deck.sync();
