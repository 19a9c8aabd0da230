/**
 * Evenly spaced items from a sequence of any length, with its first and its last.
 * @template T
 */
export class Trail {
  /** @type {T[]} */
  #kept = [];
  /** @type {T | undefined} */
  last;
  #seen = 0;
  #stride = 1;
  #most;

  /** @param {number} most an even number, up to which every item is kept */
  constructor(most) {
    this.#most = most;
  }

  /** @param {T} item */
  add(item) {
    if (this.#seen++ % this.#stride === 0) {
      if (this.#kept.length === this.#most) {
        this.#kept = this.#kept.filter((_, i) => i % 2 === 0);
        this.#stride *= 2;
      }
      this.#kept.push(item);
    }
    this.last = item;
  }

  /** @returns {T[]} */
  get items() {
    return this.last === undefined || this.last === this.#kept.at(-1) ? this.#kept : [...this.#kept, this.last];
  }
}
