import type { DescEnum } from "@bufbuild/protobuf";
import { type Timestamp, timestampDate } from "@bufbuild/protobuf/wkt";
import { enumName } from "../core/enum-names.js";
import { type Columns, print, printTable } from "./output.js";

/** An enum value as people type it, such as `site-operator`. */
export function word(schema: DescEnum, value: number): string {
  return enumName(schema, value).replaceAll("_", "-");
}

export function named(ref: { id: string; name: string } | undefined): string {
  return ref ? `${ref.name} (${ref.id})` : "";
}

export function utcTime(time: Timestamp | undefined): string {
  return time ? timestampDate(time).toISOString().replace(/\.\d+/, "") : "";
}

/** A table under a thing's fields, if it has rows. */
export function printSection<Row>(rows: readonly Row[], columns: Columns<Row>): void {
  if (rows.length === 0) return;
  print("");
  printTable(rows, columns);
}

/** For `--json` where the result is no protobuf message. */
export function printPlainJson(value: object): void {
  process.stdout.write(`${JSON.stringify(value, null, 2)}\n`);
}
