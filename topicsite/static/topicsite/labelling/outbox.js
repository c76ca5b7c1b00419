// Saves wait in the browser's storage until the server has committed them, so they outlast a lost
// connection, a restart or a closed tab. Each has a key of its own, so two tabs never overwrite each other.

const BATCH = 100;

export class Outbox {
  #prefix;
  #unstored = new Map();

  constructor(url, seat) {
    this.#prefix = `topicsite:${url}:${seat}:`;
  }

  add(save) {
    const token = crypto.getRandomValues(new Uint32Array(4)).join("").slice(0, 40);
    const entry = JSON.stringify({ ...save, token });
    try {
      localStorage.setItem(this.#prefix + token, entry);
    } catch {
      this.#unstored.set(token, entry);
    }
  }

  remove(token) {
    this.#unstored.delete(token);
    localStorage.removeItem(this.#prefix + token);
  }

  /** Every waiting save, oldest first. */
  get all() {
    const keys = Object.keys(localStorage).filter((key) => key.startsWith(this.#prefix));
    const entries = [...keys.map((key) => localStorage.getItem(key)), ...this.#unstored.values()];
    return entries.filter(Boolean).map((entry) => JSON.parse(entry)).sort((a, b) => a.made_at - b.made_at);
  }

  get next() {
    return this.all.slice(0, BATCH);
  }
}
