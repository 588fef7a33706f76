import type { Command } from "commander";
import { addDevice, readDevices, removeDevice } from "../../../agent/state/devices.js";
import { collect, parsePairs } from "../../options.js";
import { formatLabels, print, printTable, remark } from "../../output.js";
import { addAgentFlags, settingsOf, suggest } from "./flags.js";

interface AddOptions {
  wdaUrl: string;
  label?: string[];
  model?: string;
}

export function defineDevice(device: Command): void {
  const add = device
    .command("add <name>")
    .description("add a phone, or change one; a running agent picks it up")
    .requiredOption("--wda-url <url>", "where its WebDriverAgent listens")
    .option("--label <key=value>", "a label for selectors", collect)
    .option("--model <model>", 'its model, since WebDriverAgent says only "iPhone"');
  addAgentFlags(add, ["stateDir"]).action(
    async (name: string, { wdaUrl, label, model }: AddOptions) => {
      const added = await addDevice(settingsOf(add).stateDir, {
        name,
        wdaUrl,
        model,
        labels: parsePairs("--label", label),
      });
      print(`Added ${added.name} at ${added.wdaUrl}`);
    },
  );

  const remove = device
    .command("remove <name>")
    .description("stop offering a phone; the server keeps its record");
  addAgentFlags(remove, ["stateDir"]).action(async (name: string) => {
    await removeDevice(settingsOf(remove).stateDir, name);
    print(`Removed ${name}`);
    remark("The server shows it as offline until it is retired with `tapfleet device retire`.");
  });

  const list = device
    .command("list")
    .description("list the phones that were added here")
    .option("--json", "print them as JSON");
  addAgentFlags(list, ["stateDir"]).action(async (options: { json?: boolean }) => {
    const devices = await readDevices(settingsOf(list).stateDir);
    if (options.json) process.stdout.write(`${JSON.stringify({ devices }, null, 2)}\n`);
    else if (devices.length === 0)
      remark(`No phones yet. Add one: ${suggest(list, "device add NAME --wda-url URL")}`);
    else {
      printTable(devices, {
        NAME: (row) => row.name,
        ID: (row) => row.deviceId,
        "WDA URL": (row) => row.wdaUrl,
        LABELS: (row) => formatLabels(row.labels),
      });
    }
  });
}
