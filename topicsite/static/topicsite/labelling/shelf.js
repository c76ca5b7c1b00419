// Values in the browser's storage, under one prefix. What the storage has no room for lasts as long as the page.

export class Shelf {
  #prefix;
  #unstored = new Map();

  constructor(prefix) {
    this.#prefix = prefix;
  }

  get(name) {
    return JSON.parse(this.#unstored.get(name) ?? localStorage.getItem(this.#prefix + name));
  }

  set(name, value) {
    this.delete(name);
    try {
      localStorage.setItem(this.#prefix + name, JSON.stringify(value));
    } catch {
      this.#unstored.set(name, JSON.stringify(value));
    }
  }

  delete(name) {
    this.#unstored.delete(name);
    localStorage.removeItem(this.#prefix + name);
  }

  get values() {
    const keys = Object.keys(localStorage).filter((key) => key.startsWith(this.#prefix));
    const names = [...keys.map((key) => key.slice(this.#prefix.length)), ...this.#unstored.keys()];
    return names.map((name) => this.get(name)).filter(Boolean);
  }
}
