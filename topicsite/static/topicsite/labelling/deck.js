// The coder's posts, their place among them, and the exchange with the server. It draws nothing.

import { Outbox } from "./outbox.js";

const AHEAD = 30;
const REFILL_BELOW = 20;
const RETRY_MS = 1500;
const TIMEOUT_MS = 40000;

export class Deck {
  cards = [];
  place = 0;
  counts = null;
  connection = "up";
  problem = "";
  isExhausted = false;
  isClosed = false;
  latestCodebook = 0;
  #undone = [];
  #errand = null;
  #isSyncing = false;
  #lastStamp = 0;
  #shownAt = performance.now();

  constructor(url, setup, onChange) {
    Object.assign(this, { url, setup, onChange, outbox: new Outbox(url, setup.seat) });
    // Saves carry the server's time, so that tabs and devices agree on which came last.
    const [{ responseStart }] = performance.getEntriesByType("navigation");
    this.clockOffset = setup.now - (performance.timeOrigin + responseStart) / 1000;
  }

  get card() {
    return this.cards[this.place];
  }

  /** Change the shown post's state, save it, and with `advance` move on. */
  set(change, advance) {
    const card = this.card;
    if (card.is_final || this.isClosed) {
      this.problem = card.is_final
        ? "You have since seen others' labels, so yours are final."
        : "This round takes no more labels from you.";
      return this.onChange();
    }
    this.problem = "";
    this.#undone.push({ card, state: card.state });
    const wasOpen = card.state.status === "open";
    this.#save(card, { ...card.state, ...change }, advance && wasOpen ? (performance.now() - this.#shownAt) / 1000 : null);
    if (advance) this.#goTo(wasOpen ? this.#nextOpen() : this.place + 1);
    else this.onChange();
    this.sync();
  }

  undo() {
    const last = this.#undone.pop();
    if (!last) return;
    this.#save(last.card, last.state, null);
    this.#goTo(this.cards.indexOf(last.card));
    this.sync();
  }

  back() {
    if (this.place > 0) return this.#goTo(this.place - 1);
    this.#errand = { fetch: "earlier", count: 20, before: this.cards[0]?.slot };
    this.sync();
  }

  forward() {
    if (this.card && this.card.state.status !== "open") this.#goTo(this.place + 1);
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
      const reply = await this.#send(request);
      if (reply) this.#take(request, reply);
      else {
        this.onChange();
        await new Promise((resume) => setTimeout(resume, RETRY_MS));
      }
    }
    this.#isSyncing = false;
  }

  #save(card, state, seconds) {
    this.counts[card.state.status] -= 1;
    this.counts[state.status] += 1;
    card.state = state;
    // Whatever the clocks say, a change comes after the answer that it changes.
    this.#lastStamp = Math.max(this.#lastStamp + 0.001, card.answered_at + 0.001, Date.now() / 1000 + this.clockOffset);
    this.outbox.add({ ...state, slot: card.slot, codebook_version: this.setup.codebookVersion, made_at: this.#lastStamp, seconds });
  }

  #goTo(place) {
    this.place = place;
    this.#shownAt = performance.now();
    this.onChange();
  }

  #nextOpen() {
    const isOpen = (card) => card.state.status === "open";
    const ahead = this.cards.findIndex((card, place) => place > this.place && isOpen(card));
    const found = ahead < 0 ? this.cards.findIndex(isOpen) : ahead;
    return found < 0 ? this.cards.length : found;
  }

  #nextRequest() {
    const saves = this.outbox.next;
    // Posts are fetched only along with the last of the saves, so none comes back as still open.
    if (saves.length < this.outbox.all.length) return { saves };
    if (this.#errand) return { saves, ...this.#errand };
    const holding = this.cards.filter((card) => card.state.status === "open").map((card) => card.slot);
    if (holding.length < REFILL_BELOW && !this.isExhausted) {
      return { saves, holding, fetch: "upcoming", count: AHEAD - holding.length, standing: !this.counts };
    }
    return saves.length ? { saves } : null;
  }

  async #send(request) {
    // Signing in again changes the token, so it is read afresh each time.
    const token = document.cookie.match(/(?:^|; )topicsite_csrf=([^;]*)/)?.[1] ?? "";
    try {
      const response = await fetch(this.url, {
        method: "POST",
        headers: { Accept: "application/json", "Content-Type": "application/json", "X-CSRFToken": token },
        body: JSON.stringify({ seat: this.setup.seat, ...request }),
        signal: AbortSignal.timeout(TIMEOUT_MS),
      });
      const reply = response.ok ? await response.json() : null;
      this.connection = reply ? "up" : [401, 403, 404].includes(response.status) ? "signed out" : "down";
      return reply;
    } catch {
      this.connection = "down";
      return null;
    }
  }

  #take(request, reply) {
    reply.saved.forEach((token) => this.outbox.remove(token));
    for (const { token, cause } of reply.refused) {
      this.outbox.remove(token);
      this.problem = `An answer was not saved. ${cause} Reload the page to see what is stored.`;
    }
    this.counts = reply.standing ?? this.counts;
    this.isClosed = reply.isClosed;
    this.latestCodebook = reply.codebookVersion;
    const held = new Map(this.cards.map((card) => [card.slot, card]));
    const fresh = reply.cards.filter((card) => !held.has(card.slot));
    if (request.fetch === "upcoming") {
      this.cards.push(...fresh);
      this.isExhausted = reply.cards.length < request.count || !fresh.length;
    } else if (request.fetch === "earlier") {
      const stayed = this.place === 0;
      this.cards.unshift(...fresh);
      this.place += fresh.length - (stayed && fresh.length ? 1 : 0);
    } else if (request.fetch === "skipped" && !this.card) {
      const skipped = reply.cards.map((card) => held.get(card.slot) ?? card);
      this.cards = [...this.cards.filter((card) => !skipped.includes(card)), ...skipped];
      this.place = this.cards.length - skipped.length;
    }
    if (request.fetch && request.fetch !== "upcoming") this.#errand = null;
  }
}
