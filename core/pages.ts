/** Walks a list to its end: `for await (const page of pages((cursor) => list({ cursor })))`. */
export async function* pages<Page extends { nextCursor: string }>(
  fetchPage: (cursor: string) => Promise<Page>,
): AsyncIterable<Page> {
  let cursor = "";
  do {
    const page = await fetchPage(cursor);
    yield page;
    cursor = page.nextCursor;
  } while (cursor);
}
