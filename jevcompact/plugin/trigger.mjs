// Asking for a compaction when a turn leaves the context at `compactAtPercent` or more.

const USUAL_PERCENT = 60;
const COOL_DOWN_PERCENT = 10;

/**
 * The option's value, with its default filled in. Our /compact ends in a `result` event with no text, which a program
 * may take for the answer to its prompt. So a program gets one only by asking.
 */
export async function compactAtPercent($, options) {
  if (options.compactAtPercent) return options.compactAtPercent;
  const entrypoint = (await $.env.get('CLAUDE_CODE_ENTRYPOINT')) ?? '';
  return entrypoint.startsWith('sdk-') ? 100 : USUAL_PERCENT;
}

export class AfterTurnTrigger {
  #retryAtPercent = 0;
  #request = null; // our own /compact, from when we think of it until it has run

  /** Calls `compact` if the context is full enough. Turns that overlap ask only once. */
  async afterTurn({ atPercent, percentFull, compact }) {
    if (this.#request || atPercent >= 100) return;
    this.#request = { isServed: false };
    try {
      const percent = await percentFull();
      if (percent < atPercent) {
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
