const limit = 2000;

/** Appends to a history, forgetting its oldest entry once it is full. */
export function remember<T>(history: T[], entry: T): void {
  if (history.push(entry) > limit) history.shift();
}
