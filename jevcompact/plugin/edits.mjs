// After any compaction Claude Code forgets which files were read, and for some models then refuses to change them.
// Where the conversation still shows a file as it is now, the refusal is wrong: we read the file and try again.
// Where it does not, the refusal protects the file, and stands.

const REFUSAL = 'File has not been read yet';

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

/** Whether the newest call on the file agrees with the file. A call that we shortened has no `result` to agree. */
async function knowsFile($, event) {
  const uses = (await $.session.messages()).flatMap((message) => message.toolUses);
  const newest = uses.findLast((use) => use.input.file_path === event.file_path && use.text && !use.isError);
  if (!newest?.result) return false;

  const { tool, result } = newest;
  const text = (await $.fs.read(event.file_path)).replaceAll('\r\n', '\n');
  if (tool === 'Write') return text === result.content;
  if (tool === 'Read' && text === result.file.content) return true;
  // Knowing a part is enough to edit a file, but not to replace it.
  if (event.tool === 'Write') return false;
  if (tool === 'Read') return hasLines(text, result.file);
  return tool === 'Edit' && text === result.originalFile.split(result.oldString).join(result.newString);
}

function hasLines(text, { content, startLine, numLines, totalLines }) {
  const lines = text.split('\n');
  const part = lines.slice(startLine - 1, startLine - 1 + numLines);
  return lines.length === totalLines && part.join('\n') === content;
}
