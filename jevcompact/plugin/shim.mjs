// The plugin's hooks. They carry events to Python and its answers back; what to keep and to recall is decided there.

import { askForAdvice } from './advice.mjs';
import { archiveFolder, removeIfUnlogged } from './archive.mjs';
import { finishedCalls } from './conversation.mjs';
import { retryIfForgotten } from './edits.mjs';
import { findPython, runPython } from './python.mjs';
import { AfterTurnTrigger, compactAtPercent } from './trigger.mjs';
import { tell } from './ui.mjs';

export const register = (on, options) => {
  const trigger = new AfterTurnTrigger();
  const plugin = { options, python: null, sentence: null }; // `start` fills in the last two

  on('session.start', async ($, event, next) => {
    await start($, plugin).catch((error) => tell($, `could not start: ${error.message}`));
    return next(event);
  });

  on('session.end', async ($, event, next) => {
    await removeIfUnlogged($);
    return next(event);
  });

  on('prompt.context', async ($, event, next) => {
    if (!plugin.sentence) return next(event);
    return next({ ...event, blocks: [...event.blocks, { name: 'jevcompact', text: plugin.sentence }] });
  });

  // An answer at tool.call comes before the permission check, so recall never prompts.
  on('tool.call', { tool: 'mcp__jevcompact__recall' }, async ($, event) => {
    try {
      const answer = await runPython($, plugin.python, 'recall', { call: event, folder: await archiveFolder($) });
      return { result: answer.content };
    } catch (error) {
      return { deny: `Recall failed: ${error.message}` };
    }
  });

  on('tool.call', { tool: ['Edit', 'Write'] }, ($, event, next) => retryIfForgotten($, event, next));

  // What is prepared ahead of time would be a summary that we then have no use for.
  on('session.compact', { trigger: 'precompute' }, () => ({ skip: 'jevcompact needs no preparation' }));

  on('session.compact', async ($, event, next) => {
    if (!trigger.admits(event)) return { skip: 'the conversation was just compacted' };
    const named = { ...event, trigger: trigger.nameFor(event) };
    const answer = await compact($, plugin, named).catch((error) => ({ fallback: error.message }));
    if (next.signal.aborted) return { skip: 'the compaction was interrupted' };
    if (answer.skip) {
      await tell($, `nothing was changed: ${answer.skip}`, answer.log);
      return { skip: answer.skip };
    }
    if (!answer.messages) {
      await tell($, `built-in summary instead: ${answer.fallback}`, answer.log);
      return next(event);
    }
    await tell($, answer.toast, answer.log);
    if (!event.agentId) trigger.endCoolDown();
    return { messages: answer.messages.map((each) => (typeof each === 'number' ? event.messages[each] : each)) };
  });

  on('turn.complete', async ($, event, next) => {
    const result = await next(event);
    if (!event.agentId && !event.isAborted) {
      // Not awaited: the command cannot start before this turn has ended.
      trigger
        .afterTurn({
          atPercent: await compactAtPercent($, options),
          percentFull: async () => (await $.session.usage()).context.percent ?? 0,
          compact: () => $.command.run({ command: 'compact' }), // $.session.compact() fails in a headless session
        })
        .catch((error) => tell($, `could not start a compaction: ${error.message}`));
    }
    return result;
  });
};

/** Finds Python and registers the recall tool. */
async function start($, plugin) {
  const { options } = plugin;
  const results = (await finishedCalls($)).map((call) => call.text).filter((text) => text.includes('[jevcompact: '));
  const request = { results, folder: await archiveFolder($), options };
  const { python, answer } = await findPython($, options.python, request);
  if (answer.tool) {
    await $.tool.register({ ...answer.tool, isDeferred: false, isReadOnly: true, isConcurrencySafe: true });
  }
  plugin.python = python;
  plugin.sentence = answer.sentence;
}

/** Python's answer to a compaction. If it first wants the model's advice, it is run again with the reply. */
async function compact($, plugin, event) {
  if (!plugin.python) await start($, plugin); // Python may have been installed since the session began
  const { python, options } = plugin;
  const request = {
    event: { ...event, messages: event.messages.map(withoutCopies) },
    api: await $.session.messages({ as: 'api', agentId: event.agentId }),
    model: await modelOf($, event.agentId),
    context: (await $.session.usage({ breakdown: 'summary' })).context,
    folder: await archiveFolder($),
    options: { ...options, compactAtPercent: await compactAtPercent($, options) },
  };
  const answer = await runPython($, python, 'compact', request);
  if (!answer.prompt) return answer;
  const advice = await askForAdvice($, answer, event.agentId);
  return runPython($, python, 'compact', { ...request, advice });
}

/** Empty if the host does not say. */
async function modelOf($, agentId) {
  if (!agentId) return $.session.model();
  const agents = await $.agent.list();
  return agents.find((agent) => agent.id === agentId)?.model ?? '';
}

/** The host repeats each result up to three times, and one copy can hold a whole file. */
function withoutCopies(message) {
  return {
    ...message,
    toolUses: message.toolUses.map(({ text, result, ...use }) => use),
    toolResults: message.toolResults?.map(({ result, ...rest }) => rest),
  };
}
