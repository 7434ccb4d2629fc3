// Asking for a compaction when a turn leaves the context at `compactAtPercent` or more.

const COOL_DOWN_PERCENT = 10;

export class AfterTurnTrigger {
  #percent;
  #retryAtPercent = 0;
  #request = null; // our own /compact, from when we think of it until it has run

  constructor(percent) {
    this.#percent = percent;
  }

  /** Calls `compact` if the context is full enough. Turns that overlap ask only once. */
  async afterTurn({ percentFull, compact }) {
    if (this.#request || this.#percent >= 100) return;
    this.#request = { isServed: false };
    try {
      const percent = await percentFull();
      if (percent < this.#percent) {
        this.endCoolDown();
      } else if (percent >= this.#retryAtPercent) {
        this.#retryAtPercent = percent + COOL_DOWN_PERCENT; // in case this one does not help
        await compact();
      }
    } finally {
      this.#request = null;
    }
  }

  /** Whether a compaction should run. Our own request is refused if another compaction got in ahead of it. */
  admits(event) {
    if (event.agentId || !this.#request) return true;
    if (this.#request.isServed && event.trigger === 'manual') return false;
    this.#request.isServed = true;
    return true;
  }

  /** The event's trigger, with our own /compact told apart from one that the user typed. */
  nameFor(event) {
    return this.#request && event.trigger === 'manual' ? 'plugin' : event.trigger;
  }

  endCoolDown() {
    this.#retryAtPercent = 0;
  }
}
