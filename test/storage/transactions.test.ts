import { pino } from "pino";
import { expect, onTestFinished, test, vi } from "vitest";
import { readServerSettings } from "../../server/settings.js";
import { Database, serverOrigin } from "../../server/storage/database.js";
import type { Transaction } from "../../server/storage/transaction.js";
import { type Dialect, freshStorage, onEachDatabase } from "../support/databases.js";

async function open(dialect: Dialect) {
  const settings = readServerSettings({ env: await freshStorage(dialect) });
  const database = await Database.open({ settings, log: pino({ level: "silent" }) });
  onTestFinished(() => database.close());
  return {
    write: <T>(work: (tx: Transaction) => Promise<T>) =>
      database.write(serverOrigin("server"), work),
    stored: () => database.read().from("counters").whereLike("id", "test%").pluck("id"),
  };
}

const add = (tx: Transaction, id: string) => tx.insert("counters", [{ id, value: 1 }]);

/** So that the next statement is the one at which its connection drops its plans. */
function agePlans() {
  const now = performance.now.bind(performance);
  const clock = vi.spyOn(performance, "now").mockImplementation(() => now() + 2001);
  onTestFinished(() => clock.mockRestore());
}

onEachDatabase((dialect) => {
  test("a read sees the writes before it, in their order", async () => {
    const { write } = await open(dialect);

    const seen = await write(async (tx) => {
      await add(tx, "test");
      await tx.execute(tx.from("counters").where("id", "test").update({ value: 2 }));
      return tx.from("counters").where("id", "test").first();
    });

    expect(seen).toEqual({ id: "test", value: 2 });
  });

  test.each([
    ["a commit", async () => {}],
    ["a read", (tx: Transaction) => tx.from("counters").first()],
    ["a write", (tx: Transaction) => add(tx, "test 3")],
  ])("a refused write that is followed by %s undoes them all", async (_, next) => {
    const { write, stored } = await open(dialect);

    const written = write(async (tx) => {
      for (const id of ["test 1", "test 2", "test 1"]) await add(tx, id);
      await next(tx);
    });

    await expect(written).rejects.toThrow(/unique/i);
    await write((tx) => add(tx, "test 2"));
    expect(await stored()).toEqual(["test 2"]);
  });

  test("the writes of work that throws reach no later transaction", async () => {
    const { write, stored } = await open(dialect);

    const written = write(async (tx) => {
      await add(tx, "test 1");
      throw new Error("no");
    });

    await expect(written).rejects.toThrow("no");
    await write((tx) => add(tx, "test 2"));
    expect(await stored()).toEqual(["test 2"]);
  });

  test("writes that are made at once keep their order", async () => {
    const { write, stored } = await open(dialect);

    await write(async (tx) => {
      await add(tx, "test 1");
      agePlans();
      await Promise.all([
        tx.execute(tx.from("counters").where("id", "test 1").update({ id: "test 2" })),
        tx.execute(tx.from("counters").where("id", "test 2").update({ id: "test 3" })),
      ]);
    });

    expect(await stored()).toEqual(["test 3"]);
  });

  test("a write that is under way when its work throws is undone too", async () => {
    const { write, stored } = await open(dialect);

    const written = write(async (tx) => {
      await add(tx, "test 1");
      agePlans();
      add(tx, "test 2").catch(() => {});
      await new Promise((resolve) => setImmediate(resolve));
      throw new Error("no");
    });

    await expect(written).rejects.toThrow("no");
    expect(await stored()).toEqual([]);
  });

  test("work that catches a statement's error succeeds only if its writes are kept", async () => {
    const { write, stored } = await open(dialect);

    const expected = await write(async (tx) => {
      await add(tx, "test");
      await tx.raw("select * from missing").catch(() => {});
    }).then(
      () => ["test"],
      () => [],
    );

    expect(await stored()).toEqual(expected);
  });
});
