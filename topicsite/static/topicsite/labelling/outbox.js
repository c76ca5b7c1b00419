// Saves wait in the browser's storage until the server has committed them, so they outlast a lost
// connection, a restart or a closed tab. Each has a key of its own, so two tabs never overwrite each other.

import { Shelf } from "./shelf.js";

const BATCH = 100;
const TIMEOUT_MS = 40000;

export class Outbox {
  connection = "up";
  #shelf;

  constructor(url, seat) {
    Object.assign(this, { url, seat });
    this.#shelf = new Shelf(`topicsite:${url}:${seat}:`);
  }

  /** The outboxes, of any round, in which saves wait. */
  static waiting() {
    const places = Object.keys(localStorage).map((key) => /^topicsite:(\/[^:]+:\d+):/.exec(key)?.[1]);
    return [...new Set(places.filter(Boolean))].map((place) => new Outbox(...place.split(":")));
  }

  add(save) {
    const token = crypto.getRandomValues(new Uint32Array(4)).join("").slice(0, 40);
    this.#shelf.set(token, { ...save, token });
  }

  /** Every waiting save, oldest first. */
  get all() {
    return this.#shelf.values.sort((a, b) => a.made_at - b.made_at);
  }

  get next() {
    return this.all.slice(0, BATCH);
  }

  /** Gives the server's reply, or null if there was none. The saves that it dealt with leave the outbox. */
  async send(request) {
    // Signing in again changes the token, so it is read afresh each time.
    const token = document.cookie.match(/(?:^|; )topicsite_csrf=([^;]*)/)?.[1] ?? "";
    let reply = null;
    try {
      const response = await fetch(this.url, {
        method: "POST",
        headers: { Accept: "application/json", "Content-Type": "application/json", "X-CSRFToken": token },
        body: JSON.stringify({ seat: this.seat, ...request }),
        signal: AbortSignal.timeout(TIMEOUT_MS),
      });
      if (response.ok) reply = await response.json();
      this.connection = reply ? "up" : [401, 403, 404].includes(response.status) ? "signed out" : "down";
    } catch {
      this.connection = "down";
    }
    if (reply) [...reply.saved, ...reply.refused.map((each) => each.token)].forEach((done) => this.#shelf.delete(done));
    return reply;
  }
}

/** What became of the saves that the server did not count. */
export function refusalInWords(refused) {
  const last = refused.findLast((each) => !each.isInHistory) ?? refused.at(-1);
  const count = refused.filter((each) => each.isInHistory === last.isInHistory).length;
  const fate = last.isInHistory ? "Kept in the round's history, but not counted" : "Not saved";
  return `${fate}: ${count} answer${count > 1 ? "s" : ""}. ${last.cause}`;
}
