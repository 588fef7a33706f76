import type { Command } from "commander";
import { invalid } from "../../core/error.js";
import { restoreWarning } from "../../server/operations/settle-restore.js";
import { restore } from "../../server/operations/backup.js";
import { print, remark } from "../output.js";
import { addStorageFlags, storageSettings } from "../storage-flags.js";

export function define(command: Command): void {
  command
    .argument("[folder]", "made by `tapfleet backup`")
    .option("--in-place", "other tools have put the data back; only make it safe to serve");
  addStorageFlags(command).action(
    async (folder: string | undefined, flags: { inPlace?: boolean }) => {
      if ((folder !== undefined) === Boolean(flags.inPlace))
        throw invalid("folder, --in-place", "give one of the two");
      remark(`warning: ${restoreWarning(await restore(storageSettings(command), folder))}`);
      print("Restored. Start the servers; agents come back by themselves.");
    },
  );
}
