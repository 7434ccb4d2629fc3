// Telling the user what happened.

const TOAST_MS = 15_000;
const LONGEST_LINE = 4000; // the host refuses a line of more than 4,096 characters

/** Shows the headline, and writes the details to the debug log. */
export async function tell($, headline, details = []) {
  try {
    await $.ui.toast(printable(headline), { timeoutMs: TOAST_MS });
    await $.ui.log(printable(headline));
    for (const line of details) await $.ui.log(printable(line), { to: 'debug' });
  } catch {
    // A compaction matters more than the news of it.
  }
}

/** A server's error text must not be able to send the terminal commands. */
function printable(text) {
  return text.slice(0, LONGEST_LINE).replace(/\p{C}/gu, ' ');
}
