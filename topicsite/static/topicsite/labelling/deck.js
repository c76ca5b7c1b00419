// The coder's posts, their place among them, and the exchange with the server. It draws nothing.

import { Outbox, refusalInWords } from "./outbox.js";
import { Shelf } from "./shelf.js";

const AHEAD = 30;
const REFILL_BELOW = 20;
const RETRY_MS = 1500;
const LOOK_AGAIN_MS = 4000;

export class Deck {
  cards = [];
  place = 0;
  counts = null;
  problem = "";
  isExhausted = false;
  isClosed = false;
  latestCodebook = 0;
  #drafts;
  #undone = [];
  #refused = [];
  #errand = null;
  #isSyncing = false;
  #isCounted = false;
  #isRevising = false;
  #isUndoing = false;
  #lastStamp = 0;
  #shownAt = performance.now();

  constructor(url, setup, onChange) {
    Object.assign(this, { setup, onChange, outbox: new Outbox(url, setup.seat) });
    this.#drafts = new Shelf(`topicsite-draft:${url}:${setup.seat}:`);
    // Saves carry the server's time, so that tabs and devices agree on which came last.
    const [{ responseStart }] = performance.getEntriesByType("navigation");
    this.clockOffset = setup.now - (performance.timeOrigin + responseStart) / 1000;
    setInterval(() => this.#lookAgain(), LOOK_AGAIN_MS);
  }

  get card() {
    return this.cards[this.place];
  }

  /** The answers on the shown post so far, saved or not. */
  get answers() {
    const drafted = this.#drafts.get(this.card.slot)?.answers ?? {};
    // The codebook may have changed since a draft was made.
    const isOffered = ({ id, options }) => drafted[id]?.every((given) => options.some((option) => option.id === given));
    const kept = this.setup.questions.filter(isOffered).map(({ id }) => [id, drafted[id]]);
    return { ...this.card.state.answers, ...Object.fromEntries(kept) };
  }

  /** The place of the first question with no saved answer on the shown post, or 0 if all have one. */
  get firstUnsaved() {
    return Math.max(0, this.setup.questions.findIndex(({ id }) => !this.card.state.answers[id]));
  }

  /** The place of the question at which the coder left the shown post. */
  get step() {
    const { answers } = this;
    const draft = this.#drafts.get(this.card.slot);
    return Math.max(0, this.setup.questions.findIndex(({ id }) => id === draft?.question || !answers[id]));
  }

  get hasDraft() {
    return this.cards.some((card) => this.#drafts.get(card.slot));
  }

  /** A post that was labelled before a question was added is open again. */
  statusOf({ status, answers, codebook_version }) {
    const lacksAnswer = codebook_version < this.setup.codebookVersion && this.setup.questions.some(({ id }) => !answers[id]);
    return status === "labelled" && lacksAnswer ? "open" : status;
  }

  /**
   * Take answers to the shown post, and say whether they were allowed. With `nextQuestion`, the coder is
   * not done with it: a change to a labelled post is saved at once, and a beginning is kept as a draft.
   */
  answer(answers, nextQuestion) {
    const { card } = this;
    const isChanged = ([id, given]) => String(given.toSorted()) !== String(answers[id]?.toSorted());
    if (!this.#allows(Object.entries(card.finalAnswers).some(isChanged))) return false;
    const change = { status: "labelled", answers, codebook_version: this.setup.codebookVersion };
    const isWhole = this.statusOf(card.state) === "labelled" && this.setup.questions.every(({ id }) => answers[id]);
    if (!nextQuestion) this.#setAndAdvance(change);
    else if (!isWhole) this.#drafts.set(card.slot, { answers, question: nextQuestion });
    else if (Object.entries(card.state.answers).some(isChanged)) {
      this.#set(change);
      this.#isRevising = true;
    }
    return true;
  }

  skip() {
    const { state, finalAnswers } = this.card;
    // Skipping an added question must not cost the answers to the others.
    const hasEarlierAnswers = state.status === "labelled" && this.statusOf(state) === "open";
    if (!this.#allows(!hasEarlierAnswers && Object.keys(finalAnswers).length)) return;
    const change = hasEarlierAnswers ? {} : { status: "skipped", answers: {} };
    this.#setAndAdvance({ ...change, codebook_version: this.setup.codebookVersion });
  }

  flag(is_flagged, note) {
    this.#isRevising = false;
    this.#set({ is_flagged, note });
    this.onChange();
  }

  undo() {
    const last = this.#undone.pop();
    if (!last) return this.#undoEarlier();
    this.#save(last.card, last.state, null);
    this.#goTo(this.cards.indexOf(last.card));
    this.sync();
  }

  /** What was done before a reload: the last finished post is opened again. */
  #undoEarlier() {
    if (!this.counts) return;
    const card = this.cards.slice(0, this.place).findLast((each) => !this.#isOpen(each));
    if (!card) {
      this.#errand = { fetch: "earlier", count: 20, before: this.cards[0]?.slot };
      this.#isUndoing = true;
      return this.sync();
    }
    if (!this.#allows(Object.keys(card.finalAnswers).length)) return;
    this.#save(card, { ...card.state, status: "open", answers: {} }, null);
    this.#goTo(this.cards.indexOf(card));
    queueMicrotask(() => this.sync());
  }

  back() {
    if (this.place > 0) return this.#goTo(this.place - 1);
    this.#errand = { fetch: "earlier", count: 20, before: this.cards[0]?.slot };
    this.sync();
  }

  forward() {
    if (this.card && !this.#isOpen(this.card)) this.#goTo(this.place + 1);
  }

  reviewSkipped() {
    this.#errand = { fetch: "skipped", count: 200 };
    this.sync();
  }

  /** One request at a time, until nothing is left to send or fetch. */
  async sync() {
    if (this.#isSyncing) return;
    this.#isSyncing = true;
    for (let request; (request = this.#nextRequest()); this.onChange()) {
      const reply = await this.outbox.send(request);
      if (reply) this.#take(request, reply);
      else {
        this.onChange();
        await new Promise((resume) => setTimeout(resume, RETRY_MS));
      }
    }
    this.#isSyncing = false;
  }

  #isOpen = (card) => this.statusOf(card.state) === "open";

  #allows(changesWhatIsFinal) {
    this.problem = "";
    if (changesWhatIsFinal) this.problem = "You have since seen others' labels, so yours are final.";
    if (this.isClosed) this.problem = "This round takes no more labels from you.";
    if (this.problem) this.onChange();
    else this.#refused = [];
    return !this.problem;
  }

  #set(change, seconds = null) {
    const { card } = this;
    // However many ticks a correction takes, one undo takes it back.
    if (!this.#isRevising) this.#undone.push({ card, state: card.state });
    this.#save(card, { ...card.state, ...change }, seconds);
    queueMicrotask(() => this.sync());
  }

  #setAndAdvance(change) {
    const wasOpen = this.#isOpen(this.card);
    this.#drafts.delete(this.card.slot);
    this.#set(change, wasOpen ? (performance.now() - this.#shownAt) / 1000 : null);
    this.#goTo(wasOpen ? this.#nextOpen() : this.place + 1);
  }

  #save(card, state, seconds) {
    this.counts[this.statusOf(card.state)] -= 1;
    this.counts[this.statusOf(state)] += 1;
    card.state = state;
    // More posts may have been shared out since the server last said that there were none.
    this.isExhausted = false;
    // Whatever the clocks say, a change comes after the answer that it changes.
    this.#lastStamp = Math.max(this.#lastStamp + 0.001, card.answered_at + 0.001, Date.now() / 1000 + this.clockOffset);
    const codebook_version = state.codebook_version ?? this.setup.codebookVersion;
    this.outbox.add({ ...state, slot: card.slot, codebook_version, made_at: this.#lastStamp, seconds });
  }

  #goTo(place) {
    this.place = place;
    this.#isRevising = false;
    this.#shownAt = performance.now();
    this.onChange();
  }

  #nextOpen() {
    const ahead = this.cards.findIndex((card, place) => place > this.place && this.#isOpen(card));
    const found = ahead < 0 ? this.cards.findIndex(this.#isOpen) : ahead;
    return found < 0 ? this.cards.length : found;
  }

  /** A coder with nothing to do may be given posts, or have the round reopened. */
  #lookAgain() {
    if ((this.card && !this.isClosed) || document.hidden || this.#isSyncing) return;
    this.#isCounted = false;
    this.sync();
  }

  #nextRequest() {
    const saves = this.outbox.next;
    // Posts are fetched only along with the last of the saves, so none comes back as still open.
    if (saves.length < this.outbox.all.length) return { saves };
    if (this.#errand) return { saves, ...this.#errand };
    const holding = this.cards.filter(this.#isOpen).map((card) => card.slot);
    if (!this.#isCounted || (holding.length < REFILL_BELOW && !this.isExhausted)) {
      const count = Math.max(1, AHEAD - holding.length);
      const standing = !this.#isCounted || !holding.length;
      return { saves, holding, fetch: "upcoming", count, standing, codebook_version: this.setup.codebookVersion };
    }
    // Another tab may have sent the saves that failed here, which leaves the connection to be tried.
    return saves.length || this.outbox.connection !== "up" ? { saves } : null;
  }

  #take(request, reply) {
    this.#refused.push(...reply.refused);
    if (reply.refused.length) this.problem = `${refusalInWords(this.#refused)} Reload the page to see what counts.`;
    this.isClosed = reply.isClosed;
    this.latestCodebook = reply.codebookVersion;
    // The reply knows nothing of the saves that were made while it was on its way.
    const isUpToDate = !this.outbox.all.length;
    if (reply.standing && (isUpToDate || !this.counts)) this.counts = reply.standing;
    if (reply.standing) this.#isCounted = isUpToDate;
    else if (this.counts && reply.assigned !== this.counts.open + this.counts.labelled + this.counts.skipped) this.#isCounted = false;

    const held = new Map(this.cards.map((card) => [card.slot, card]));
    const fresh = reply.cards.filter((card) => !held.has(card.slot));
    for (const card of fresh) {
      card.finalAnswers = card.is_final ? card.state.answers : {};
      if (this.statusOf(card.state) === "labelled") this.#drafts.delete(card.slot);
    }
    if (request.fetch === "upcoming") {
      if (!this.card && fresh.length) this.#shownAt = performance.now();
      this.cards.push(...fresh);
      // Another tab may have undone an answer, or the server may have refused one.
      const reopened = isUpToDate ? reply.cards.filter((card) => held.has(card.slot)) : [];
      for (const { slot, state } of reopened) held.get(slot).state = state;
      if (!this.card && reopened.length) this.place = this.#nextOpen();
      this.isExhausted = isUpToDate && (reply.cards.length < request.count || !fresh.length);
    } else if (request.fetch === "earlier") {
      const stayed = this.place === 0 && !this.#isUndoing;
      this.cards.unshift(...fresh);
      this.place += fresh.length - (stayed && fresh.length ? 1 : 0);
    } else if (request.fetch === "skipped" && !this.card) {
      const skipped = reply.cards.map((card) => held.get(card.slot) ?? card);
      this.cards = [...this.cards.filter((card) => !skipped.includes(card)), ...skipped];
      this.place = this.cards.length - skipped.length;
    }
    if (request.fetch && request.fetch !== "upcoming") this.#errand = null;
    if (request.fetch === "earlier" && this.#isUndoing) {
      this.#isUndoing = false;
      // Unless the coder has gone on meanwhile.
      if (fresh.length && !this.#undone.length) this.#undoEarlier();
    }
  }
}
