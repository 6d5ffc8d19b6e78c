export const pause = (milliseconds) => new Promise((resume) => setTimeout(resume, milliseconds));

/** Has the frame and the open page refreshed at once. */
export const refreshNow = () => dispatchEvent(new Event("outdated"));

/** Calls `look` again and again while the tab is in view. Calls never overlap, so no old answer lands on a newer. */
export function poll(look, seconds) {
  let [timer, isLooking, isWanted, isStopped] = [undefined, false, false, false];
  async function now() {
    isWanted = true;
    if (isLooking || isStopped) return;
    clearTimeout(timer);
    [isLooking, isWanted] = [true, false];
    try {
      await look();
    } finally {
      isLooking = false;
      if (isWanted || !document.hidden) timer = setTimeout(now, isWanted ? 0 : seconds * 1000);
    }
  }
  now();
  return { now, stop: () => (isStopped = true) };
}

/** For what follows typing: `ask` runs after a lull, and only the latest answer or error is passed on. */
export function latest(ask, onAnswer, onError) {
  let turn = 0;
  return async (lull = 0) => {
    const mine = ++turn;
    await pause(lull);
    try {
      const answer = mine === turn && (await ask());
      if (mine === turn) onAnswer(answer);
    } catch (error) {
      if (mine === turn) onError(error);
    }
  };
}

/** Waits until `look` finds what a worker has yet to apply, and returns that. */
export async function applied(look, patience = 10_000) {
  const started = performance.now();
  while (performance.now() - started < patience) {
    const found = await look();
    if (found) return found;
    await pause(20 + (performance.now() - started) / 10);
  }
  throw new Error("Kafka has it, but no worker has read it yet. It takes full effect when one does.");
}
