import type { DescEnum } from "@bufbuild/protobuf";
import type { GenEnum } from "@bufbuild/protobuf/codegenv2";

/** The word for an enum value in tables, events and output, such as `active`. Empty for zero. */
export function enumName(schema: DescEnum, value: number): string {
  return value === 0 ? "" : (schema.value[value]?.localName.toLowerCase() ?? "");
}

/** The reverse of `enumName`. Zero for a word that the enum lacks. */
export function enumValue<T extends number>(schema: GenEnum<T>, name: string | null): T {
  const localName = name?.toUpperCase();
  return (schema.values.find((value) => value.localName === localName)?.number ?? 0) as T;
}
