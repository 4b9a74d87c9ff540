/** Spreads heavy drawing over frames, so that no single one holds up scrolling or typing. */

const waiting = new Set<() => void>();
let frame = 0;

function drawNext(): void {
  const [draw] = waiting;
  frame = draw ? requestAnimationFrame(drawNext) : 0;
  if (!draw) return;
  waiting.delete(draw);
  draw();
}

/** Runs `draw` in a frame of its own. Returns the function that takes it back. */
export function inOwnFrame(draw: () => void): () => void {
  waiting.add(draw);
  frame ||= requestAnimationFrame(drawNext);
  return () => waiting.delete(draw);
}
