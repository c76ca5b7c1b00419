// Draws the labelling page and turns keys and taps into answers. A key acts on the post that is drawn,
// and the next post is drawn before the next key is handled.

import { Deck } from "./deck.js";

const COMMAND_KEYS = { Backspace: "undo", ArrowLeft: "back", ArrowRight: "forward", "-": "skip", "!": "flag", "?": "guidelines", "/": "find" };
const PACE_OVER = 20;

const $ = (id) => document.getElementById(id);
const setup = JSON.parse($("setup").textContent);
const deck = new Deck($("desk").dataset.exchange, setup, draw);
const labelledAt = [];
// The answers being put together for the shown post, and which question is being asked.
let draft = { card: null, state: null, answers: {}, step: 0 };

const question = () => setup.questions[draft.step];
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
  const typed = $("picker").value.trim().toLowerCase();
  const rank = ({ name }) => [name.toLowerCase() === typed, name.toLowerCase().startsWith(typed), true].indexOf(true);
  return question().options.filter(({ name }) => name.toLowerCase().includes(typed)).sort((a, b) => (typed ? rank(a) - rank(b) : 0));
}

function drawOptions() {
  const chosen = draft.answers[question().id] ?? [];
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
  const position = setup.questions.length > 1 ? `${draft.step + 1} of ${setup.questions.length}: ` : "";
  $("question").textContent = position + question().text;
  $("confirm").hidden = question().kind !== "multiple";
  $("picker").value = "";
  $("picker").hidden = !needsPicker();
  drawOptions();
  if (needsPicker()) $("picker").focus({ preventScroll: true });
}

function drawCard({ post, state }) {
  const marks = [state.status === "skipped" && "Skipped", state.status === "labelled" && "Labelled", state.is_flagged && `Flagged ${state.note}`];
  const badges = marks.filter(Boolean).map((mark) => element("b", { className: "badge" }, mark));
  $("post").replaceChildren(...post.thread.map((parent) => postElement(parent, "parent")), postElement(post, "main", ...badges));
  $("post").scrollTop = $("post").querySelector(".main").offsetTop;
}

function drawStatus() {
  const waiting = deck.outbox.all.length;
  const isStuck = deck.connection !== "up";
  const [words, tone] = isStuck
    ? [waiting ? `Not saved yet: ${waiting}. Trying again` : "No connection. Trying again", "bad"]
    : waiting ? ["Saving…", ""] : deck.problem ? ["Not saved", "bad"] : ["Saved", "good"];
  Object.assign($("saving"), { textContent: words, className: `badge ${tone}` });
  $("signed-out").hidden = deck.connection !== "signed out";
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
  $("all-done").textContent = deck.isClosed ? "This round takes no more labels from you." : "You have no posts left. Thank you.";
  document.querySelector("[data-do=review]").hidden = !skipped || deck.isClosed;
}

function draw() {
  const { card } = deck;
  $("work").hidden = !card;
  $("finished").hidden = Boolean(card) || !deck.isExhausted;
  $("waiting").hidden = Boolean(card) || deck.isExhausted;
  if (card && (card !== draft.card || card.state !== draft.state)) {
    const onlyFlagged = card === draft.card && card.state.answers === draft.state.answers;
    draft = onlyFlagged ? { ...draft, state: card.state } : { card, state: card.state, answers: offered(card.state.answers), step: 0 };
    drawCard(card);
    drawQuestion();
  } else if (!card) draft = { card: null, state: null, answers: {}, step: 0 };
  drawStatus();
}

/** Earlier answers, less what this version of the codebook no longer offers. */
function offered(answers) {
  const kept = ({ id, options }) => [id, options.map((option) => option.id).filter((each) => answers[id]?.includes(each))];
  return Object.fromEntries(setup.questions.map(kept));
}

function choose(optionId) {
  const { id, kind } = question();
  const chosen = draft.answers[id];
  if (kind === "multiple") {
    draft.answers[id] = chosen.includes(optionId) ? chosen.filter((each) => each !== optionId) : [...chosen, optionId];
    drawQuestion();
  } else {
    draft.answers[id] = [optionId];
    finishQuestion();
  }
}

function finishQuestion() {
  if (draft.step + 1 < setup.questions.length) {
    draft.step += 1;
    drawQuestion();
  } else {
    labelledAt.push(performance.now());
    deck.set({ status: "labelled", answers: { ...draft.answers } }, true);
  }
}

const commands = {
  undo() {
    if (draft.step === 0) return deck.undo();
    draft.step -= 1;
    drawQuestion();
  },
  back: () => deck.back(),
  forward: () => deck.forward(),
  review: () => deck.reviewSkipped(),
  skip: () => deck.card && deck.set({ status: "skipped", answers: {} }, true),
  confirm: () => deck.card && question().kind === "multiple" && finishQuestion(),
  guidelines: () => $("guidelines").showModal(),
  find() {
    $("picker").hidden = false;
    $("picker").focus();
  },
  flag() {
    if (!deck.card) return;
    $("note").value = deck.card.state.note;
    $("flag").showModal();
  },
};

// On submit, not on close: closing fires later, when another key may have moved on to the next post.
$("flag").addEventListener("submit", ({ submitter }) => {
  if (submitter.value === "flag") deck.set({ is_flagged: true, note: $("note").value }, false);
  if (submitter.value === "clear") deck.set({ is_flagged: false, note: "" }, false);
});

$("picker").addEventListener("input", drawOptions);

$("desk").addEventListener("click", (event) => {
  const button = event.target.closest("button");
  // The second click of a double click would land on the next post.
  if (!button || (event.detail > 1 && !button.dataset.do)) return;
  if (event.detail) button.blur();
  if (button.dataset.option) choose(button.dataset.option);
  else commands[button.dataset.do]();
});

function actionFor(event) {
  if ((event.ctrlKey || event.metaKey) && event.key === "z") return commands.undo;
  if (event.ctrlKey || event.metaKey || event.altKey) return null;
  const isPicking = event.target === $("picker");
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

addEventListener("beforeunload", (event) => deck.connection !== "up" && deck.outbox.all.length && event.preventDefault());
deck.sync();
