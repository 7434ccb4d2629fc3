// Finding Python, and running a command of `python -m jevcompact.plugin` in it.

const TIMEOUT_MS = 300_000;
const USUAL_NAMES = ['python3', 'python'];
// python.org's installer gives `py` and `python`. There, `python3` is often a stub that points to the Microsoft Store.
const WINDOWS_NAMES = ['py', 'python', 'python3'];

/**
 * The first Python that can run the `start` command, with its answer. One that is too old fails to import the package.
 * A name that the user chose is the only one tried.
 */
export async function findPython($, chosen, request) {
  let names = USUAL_NAMES;
  if ((await $.session.info()).platform === 'windows') names = WINDOWS_NAMES;
  if (chosen) names = [chosen];

  const failures = [];
  for (const python of names) {
    try {
      return { python, answer: await runPython($, python, 'start', request) };
    } catch (error) {
      failures.push(error.message);
    }
  }
  throw new Error(`Python 3.9 or later is needed; name it in the plugin's python option (${failures.join('; ')})`);
}

/** The request goes on standard input, because it can hold a key and other users can see a command line. */
export async function runPython($, python, command, request) {
  // With -E and our own folder, neither PYTHONPATH nor the project can stand in for a module.
  const argv = [python, '-E', '-m', 'jevcompact.plugin', command];
  const run = await $.process
    .run(argv, { cwd: $.plugin.root, stdin: JSON.stringify(request), timeoutMs: TIMEOUT_MS })
    .catch((error) => ({ exitCode: -1, stderr: error.message }));
  if (run.exitCode !== 0) {
    const lastLine = run.stderr.trim().split('\n').pop();
    throw new Error(`${python} failed: ${lastLine || `exit code ${run.exitCode}`}`);
  }
  if (run.isStdoutTruncated) throw new Error('the answer is larger than Claude Code takes from a plugin');
  return JSON.parse(run.stdout);
}
