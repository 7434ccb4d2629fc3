// A program on the Agent SDK. It takes the SDK's options and its prompts as JSON, and prints each event that it gets.

import { query } from '@anthropic-ai/claude-agent-sdk';

const [options, prompts] = process.argv.slice(2).map((argument) => JSON.parse(argument));
let endTurn;

/** As a chat does, it waits for the answer to one prompt before it sends the next. */
async function* conversation() {
  for (const content of prompts) {
    const turn = new Promise((resolve) => (endTurn = resolve));
    yield { type: 'user', message: { role: 'user', content }, parent_tool_use_id: null };
    await turn;
  }
}

for await (const event of query({ prompt: typeof prompts === 'string' ? prompts : conversation(), options })) {
  console.log(JSON.stringify(event));
  if (event.type === 'result') endTurn?.();
}
