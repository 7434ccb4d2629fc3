// Carries each compaction to Python and its answer back, and asks for one when the context is full enough.

const TIMEOUT_MS = 300_000;
const TOAST_MS = 15_000;
const COOL_DOWN_PERCENT = 10;

export const register = (on, options) => {
  let request = null; // our own /compact, from when we think of it until it has run
  let retryAtPercent = 0;

  // What is prepared ahead of time would be a summary that we then have no use for.
  on('session.compact', { trigger: 'precompute' }, () => ({ skip: 'jevcompact needs no preparation' }));

  on('session.compact', async ($, event, next) => {
    const pending = event.agentId ? null : request;
    if (pending?.isServed && event.trigger === 'manual') return { skip: 'the conversation was just compacted' };
    if (pending) pending.isServed = true;

    const answer = await askPython($, event, options).catch((error) => ({ fallback: error.message, log: [] }));
    await tell($, answer.toast ?? `built-in summary instead: ${answer.fallback}`, answer.log);
    if (!answer.messages) return next(event);
    if (!event.agentId) retryAtPercent = 0;
    return { messages: answer.messages.map((each) => (typeof each === 'number' ? event.messages[each] : each)) };
  });

  on('turn.complete', async ($, event, next) => {
    const result = await next(event);
    if (event.agentId || event.isAborted || request || options.compactAtPercent >= 100) return result;
    request = { isServed: false };
    // Not awaited: the command cannot start before this turn has ended.
    compactIfFull($, options.compactAtPercent, retryAtPercent, (percent) => (retryAtPercent = percent))
      .catch((error) => tell($, `could not start a compaction: ${error.message}`, []))
      .finally(() => (request = null));
    return result;
  });
};

async function compactIfFull($, triggerPercent, retryAtPercent, retryAt) {
  const { percent = 0 } = (await $.session.usage()).context;
  if (percent < triggerPercent) return retryAt(0);
  if (percent < retryAtPercent) return;
  retryAt(percent + COOL_DOWN_PERCENT); // in case it does not help
  await $.command.run({ command: 'compact' }); // $.session.compact() fails in a headless session
}

async function askPython($, event, options) {
  const python = options.python || 'python3';
  const stdin = JSON.stringify({
    event: { ...event, messages: event.messages.map(withoutCopies) },
    api: await $.session.messages({ as: 'api', agentId: event.agentId }),
    context: (await $.session.usage({ breakdown: 'summary' })).context,
    options,
  });
  // With -E and our own folder, neither PYTHONPATH nor the project can stand in for a module.
  const run = await $.process
    .run([python, '-E', '-m', 'jevcompact.plugin'], { cwd: $.plugin.root, stdin, timeoutMs: TIMEOUT_MS })
    .catch((error) => ({ exitCode: -1, stderr: error.message }));
  if (run.exitCode !== 0) {
    throw new Error(`${python} (Python 3.9 or later is needed) failed: ${run.stderr.trim().split('\n').pop()}`);
  }
  if (run.isStdoutTruncated) throw new Error('the excerpts are larger than Claude Code takes from a plugin');
  return JSON.parse(run.stdout);
}

// The host repeats each result up to three times, and one copy can hold a whole file.
const withoutCopies = (message) => ({
  ...message,
  toolUses: message.toolUses.map(({ text, result, ...use }) => use),
  toolResults: message.toolResults?.map(({ result, ...rest }) => rest),
});

// A server's error text must not be able to send the terminal commands.
const printable = (text) => text.slice(0, 4000).replace(/\p{C}/gu, ' ');

async function tell($, headline, details) {
  try {
    await $.ui.toast(printable(headline), { timeoutMs: TOAST_MS });
    await $.ui.log(printable(headline));
    for (const line of details) await $.ui.log(printable(line), { to: 'debug' });
  } catch {
    // A compaction matters more than the news of it.
  }
}
