import type { Command } from "commander";
import { backUp } from "../../server/operations/backup.js";
import { print, remark } from "../output.js";
import { addStorageFlags, storageSettings } from "../storage-flags.js";

export function define(command: Command): void {
  command.argument("<folder>", "a new folder; servers may keep running");
  addStorageFlags(command).action(async (folder: string) => {
    const settings = storageSettings(command);
    await backUp(settings, folder);
    print(`Backed up to ${folder}. Keep it private.`);
    if (settings.s3) remark("Artifacts are in S3, and were not copied.");
  });
}
