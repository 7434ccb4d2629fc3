// Asking the session's own model which old calls it still needs.

/** Resolves to `{ reply }`, or to `{ failure }` with words that follow "as". It never rejects. */
export async function askForAdvice($, { prompt, seconds }, agentId) {
  const stop = new AbortController();
  const timer = $.clock.after(1000 * seconds, () => stop.abort());
  try {
    // Both repeat a conversation's last request, which the provider has cached. A fork reads only the main one.
    const result = agentId
      ? await $.model.complete({ from: { agentId }, prompt }, { signal: stop.signal })
      : await $.model.fork({ prompt }, { signal: stop.signal });
    if (result.isAnswered) return { reply: result.text };
    if (stop.signal.aborted) return { failure: `the model gave no advice within ${seconds} s` };
    return { failure: whyUnanswered(result) };
  } catch (error) {
    return { failure: `the request for advice failed: ${error.message}` };
  } finally {
    timer.cancel();
  }
}

function whyUnanswered({ reason, error, status }) {
  if (reason === 'nothing-to-fork') return 'the model cannot be asked straight after a resume';
  if (reason === 'empty-reply') return "the model's reply was empty";
  if (reason === 'api-error') return `the request for advice failed: ${status ?? 'no response'} (${error})`;
  return `the request for advice failed: ${reason}`;
}
