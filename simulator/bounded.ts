const historyLength = 2000;

/** Appends to a history, forgetting its oldest entry once it is full. */
export function remember<T>(history: T[], entry: T): void {
  if (history.push(entry) > historyLength) history.shift();
}

/** Stores an entry as the newest of a cache, which forgets its oldest once it is over `size`. */
export function keepRecent<T>(cache: Map<string, T>, size: number, key: string, value: T): void {
  cache.delete(key);
  cache.set(key, value);
  const [oldest] = cache.keys();
  if (cache.size > size && oldest !== undefined) cache.delete(oldest);
}
