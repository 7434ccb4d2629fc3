// After any compaction Claude Code forgets which files were read, and for some models then refuses to change them.
// Where the conversation still shows a file as it is now, the refusal is wrong: we read the file and try again.
// Where it does not, the refusal protects the file, and stands.

import { finishedCalls } from './conversation.mjs';

const REFUSAL = 'File has not been read yet';
const NOTE = /^\[jevcompact: [^\n]*\d chars/m; // unlike the header of a list, which takes nothing from its result
const NUMBERED_LINE = /^\d+(?:\t(.*))?$/gm; // as Read shows it; a last line that is empty may have lost its tab

/** Runs an Edit or a Write. */
export async function retryIfForgotten($, event, next) {
  const outcome = await next(event);
  // A plugin's own Read counts only for the main conversation, so it cannot help a subagent.
  if (event.agentId || !outcome.isError || !outcome.text?.includes(REFUSAL)) return outcome;
  try {
    if (!(await knowsFile($, event))) return outcome;
    await $.tool.call({ tool: 'Read', file_path: event.file_path, limit: 1 });
  } catch {
    return outcome;
  }
  return next(event);
}

/** Whether the calls that the conversation still shows agree with the file on disk. */
async function knowsFile($, event) {
  let known = null;
  for (const call of await finishedCalls($)) {
    if (call.input.file_path === event.file_path && !call.isError) known = afterCall(known, call);
  }
  if (!known) return false;

  const text = (await $.fs.read(event.file_path)).replaceAll('\r\n', '\n');
  if (known.isWhole) return text === known.text;
  return event.tool === 'Edit' && text.includes(known.text); // a part is enough to edit a file, but not to replace it
}

/** What the model knows of a file after one more call on it: `{ text, isWhole }`, or null for nothing sure. */
function afterCall(known, call) {
  const { tool, input } = call;
  if (NOTE.test(call.text)) return null;
  if (tool === 'Write') return { text: input.content, isWhole: true };
  if (tool === 'Edit' && known) return { ...known, text: known.text.split(input.old_string).join(input.new_string) };
  if (tool !== 'Read') return null;
  const lines = [...call.text.matchAll(NUMBERED_LINE)].map((match) => match[1] ?? '');
  if (lines.length === 0) return null;
  return { text: lines.join('\n'), isWhole: !input.offset && !input.limit };
}
