import type { Command } from "commander";
import { addConnectionOptions, withClient } from "../connection.js";
import { relativeTime } from "../format.js";
import { print, remark } from "../output.js";

export function define(command: Command): void {
  addConnectionOptions(command).action(() =>
    withClient(command, async (client) => {
      const { url, expiresAt } = await client.console.createSignInLink({});
      print(url);
      remark(`It signs one browser in as you, and expires ${relativeTime(expiresAt)}.`);
    }),
  );
}
