// The shim against a fake host, for orders of events and failures that the real client cannot be made to produce.

import assert from 'node:assert/strict';
import { test } from 'node:test';
import { register } from '../../jevcompact/plugin/shim.mjs';

const SUMMARY = { messages: ['summary'] };
const MESSAGES = [{ role: 'user', text: 'Hello.', toolUses: [], handle: 'row1' }];
const settle = () => new Promise(setImmediate);

function fakeHost(reply = { messages: [0], toast: 'kept', log: ['detail'] }) {
  const hooks = [];
  const host = { percent: 70, platform: 'linux', pythons: ['python3'], commands: [], starts: [], runs: [], toasts: [] };
  host.run = { exitCode: 0, stdout: JSON.stringify(reply) };
  async function runPython(argv, init) {
    if (argv.at(-1) !== 'start') {
      host.runs.push({ argv, ...init });
      return host.run;
    }
    host.starts.push(argv[0]);
    if (!host.pythons.includes(argv[0])) throw new Error('not found');
    return { exitCode: 0, stdout: '{"sentence": "Recall."}' };
  }
  host.$ = {
    plugin: { root: '/plugin' },
    session: {
      info: async () => ({ transcriptPath: '/projects/p/s.jsonl', platform: host.platform }),
      usage: async () => ({ context: { percent: host.percent } }),
      messages: async () => [],
      model: async () => 'claude-opus-5-6',
    },
    clock: { after: () => ({ cancel() {} }) },
    model: {},
    command: { run: () => new Promise((resolve, reject) => host.commands.push({ resolve, reject })) },
    process: { run: runPython },
    ui: { toast: (text) => host.toasts.push(text), log: () => {} },
  };
  const on = (name, ...rest) => hooks.push({ name, hook: rest.pop(), trigger: rest[0]?.trigger });
  register(on, { compactAtPercent: 60, apiKey: 'a-secret-key' });
  const next = Object.assign(async () => SUMMARY, { signal: new AbortController().signal });
  const fire = (name, event) =>
    hooks
      .find((each) => each.name === name && (!each.trigger || each.trigger === event.trigger))
      .hook(host.$, event, next);
  host.compact = (trigger = 'manual') => fire('session.compact', { trigger, messages: MESSAGES });
  host.recall = () => fire('tool.call', { ref: '0123456789' });
  host.endTurn = (event = {}) => fire('turn.complete', event).then(settle);
  return host;
}

test('overlapping turns ask for one compaction', async () => {
  const host = fakeHost();
  await Promise.all([host.endTurn(), host.endTurn()]);
  await host.endTurn();
  assert.equal(host.commands.length, 1);
});

test('our request is skipped once another compaction has served it', async () => {
  const host = fakeHost();
  await host.endTurn();
  await host.compact('auto');
  assert.ok((await host.compact()).skip);
  host.commands[0].resolve();
  await settle();
  assert.ok((await host.compact()).messages);
});

test('a failed request is told, and repeated only when the context has grown', async () => {
  const host = fakeHost();
  await host.endTurn();
  host.commands[0].reject(new Error('busy'));
  await settle();
  assert.match(host.toasts[0], /busy/);
  for (const [percent, requests] of [[79, 1], [80, 2]]) {
    host.percent = percent;
    await host.endTurn();
    assert.equal(host.commands.length, requests);
  }
});

test("a subagent's turn, an interrupted turn and a precompute start nothing", async () => {
  const host = fakeHost();
  await host.endTurn({ agentId: 'a1' });
  await host.endTurn({ isAborted: true });
  assert.ok((await host.compact('precompute')).skip);
  assert.deepEqual([host.commands, host.runs], [[], []]);
});

test('a failed toast does not stop a compaction', async () => {
  const host = fakeHost();
  host.$.ui.toast = () => Promise.reject(new Error('no screen'));
  assert.equal((await host.compact()).messages[0], MESSAGES[0]);
});

test('the key travels on standard input alone', async () => {
  const host = fakeHost();
  await host.compact();
  const { stdin, ...rest } = host.runs[0];
  assert.match(stdin, /a-secret-key/);
  assert.doesNotMatch(JSON.stringify(rest), /a-secret-key/);
});

test('an answer that was cut off or garbled leads to the summary', async () => {
  for (const damage of [{ isStdoutTruncated: true }, { stdout: 'Welcome!' }]) {
    const host = fakeHost();
    Object.assign(host.run, damage);
    assert.equal(await host.compact(), SUMMARY);
    assert.match(host.toasts[0], /^built-in summary instead: /);
  }
});

test('a reason cannot send the terminal commands', async () => {
  const host = fakeHost({ fallback: 'no\x1b[2J\x9b', log: [] });
  await host.compact();
  assert.deepEqual(host.toasts, ['built-in summary instead: no [2J ']);
});

test("on Windows, python.org's launcher is tried first, and the one that works is remembered", async () => {
  for (const [pythons, tried] of [
    [['py', 'python'], ['py']],
    [['python'], ['py', 'python']],
    [['python3'], ['py', 'python', 'python3']],
  ]) {
    const host = Object.assign(fakeHost(), { platform: 'windows', pythons });
    await host.compact();
    await host.compact();
    assert.deepEqual(host.starts, tried);
    assert.deepEqual(host.runs.map((run) => run.argv[0]), [pythons[0], pythons[0]]);
  }
});

test('a Python that is installed during the session is found', async () => {
  const host = Object.assign(fakeHost(), { pythons: [] });
  assert.equal(await host.compact(), SUMMARY);
  host.pythons = ['python'];
  assert.notEqual(await host.compact(), SUMMARY);
});

test('a client that refuses to fork leaves the scoring to Python', async () => {
  const host = fakeHost({ prompt: 'Which?', seconds: 60 });
  host.$.model.fork = () => Promise.reject(new Error('not allowed'));
  await host.compact();
  assert.match(JSON.parse(host.runs[1].stdin).advice.failure, /not allowed/);
});

test('a recall that fails tells the model why', async () => {
  const host = fakeHost();
  host.run = { exitCode: 1, stderr: 'the disk is gone\n' };
  assert.match((await host.recall()).deny, /the disk is gone/);
});

test('Python can tell our own /compact from one that the user typed', async () => {
  const host = fakeHost();
  await host.compact();
  await host.endTurn();
  await host.compact();
  assert.deepEqual(host.runs.map((run) => JSON.parse(run.stdin).event.trigger), ['manual', 'plugin']);
});
