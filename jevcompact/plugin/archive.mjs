// Where a session's archive is. Claude Code moves and expires the folder beside a session's log along with the log.

/** Empty for a session that has no log on this machine. It changes with /clear, /resume and a move to a worktree. */
export async function archiveFolder($) {
  const { transcriptPath } = await $.session.info();
  if (!transcriptPath) return '';
  return `${transcriptPath.replace(/\.jsonl$/, '')}/jevcompact`;
}

/** A session that wrote no log, as under --no-session-persistence, cannot be resumed and would never be cleaned up. */
export async function removeIfUnlogged($) {
  const { transcriptPath } = await $.session.info();
  const folder = await archiveFolder($);
  if (!folder || (await $.fs.exists(transcriptPath)) || !(await $.fs.exists(folder))) return;
  const entries = await $.fs.list(folder);
  await Promise.all(entries.map((entry) => $.fs.remove(`${folder}/${entry.name}`)));
  await $.fs.remove(folder);
}
