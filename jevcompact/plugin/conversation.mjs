// The main conversation's finished calls, as the model is sent them. The host's plain view of the conversation can
// still hold what a compaction has removed.

/** Oldest first, each `{ tool, input, text, isError }`. */
export async function finishedCalls($) {
  const messages = await $.session.messages({ as: 'api' });
  const uses = new Map();
  const calls = [];
  for (const block of messages.flatMap((message) => message.content)) {
    if (block.type === 'tool_use') uses.set(block.id, block);
    if (block.type === 'tool_result' && uses.has(block.tool_use_id)) {
      const { name, input } = uses.get(block.tool_use_id);
      calls.push({ tool: name, input, text: textOf(block.content), isError: Boolean(block.is_error) });
    }
  }
  return calls;
}

function textOf(content = '') {
  if (typeof content === 'string') return content;
  return content.map((part) => part.text ?? '').join('\n');
}
