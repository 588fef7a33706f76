import { version } from "../../../core/version.js";
import type { Examination } from "../doctor.js";
import type { Result } from "../finding.js";
import type { PhoneExamination } from "../phone-checks.js";
import { causeIn } from "./messages.js";
import { TextRemover } from "./screen-text.js";

/**
 * What may be attached to a public bug report. It is built from what is known to be safe, and not
 * by searching for names, since the owner's name can be in any text of the phone's or the host's.
 */
export function reportOf({ host, phones }: Examination): object {
  return {
    format: "tapfleet doctor report",
    version: 1,
    tapfleet: version,
    node: process.versions.node,
    platform: `${process.platform} ${process.arch}`,
    host: { findings: host.map(({ check, verdict }) => ({ check, verdict })) },
    phones: phones.map(describePhone),
  };
}

function describePhone({ about, access, exercise, survey }: PhoneExamination): object {
  const remover = new TextRemover();
  const screens = [...(survey?.screens ?? [])].map(([name, { xml }]) => [
    name,
    remover.removeFrom(xml, name),
  ]);
  return {
    model: ifLike(/^(iPhone|iPad|iPod)[\w ,()]{0,40}$/, about.model),
    iosVersion: ifLike(/^[\d.]+$/, about.iosVersion),
    wdaVersion: ifLike(/^[\d.]+$/, about.wdaVersion),
    screenSize: about.screenSize,
    findings: [
      // These name addresses, and quote usbmuxd and the launcher.
      ...access.map((result) => ({ ...shared(result), detail: causeIn(result.detail) })),
      ...exercise.map(shared),
    ],
    assumptions: survey?.assumptions.map(shared) ?? [],
    timings: survey?.timings.map(shared) ?? [],
    fittedTiming: survey?.fittedTiming ?? {},
    screens: Object.fromEntries(screens),
  };
}

function shared<Row extends Pick<Result, "detail" | "shareable">>(row: Row): object {
  const { shareable, ...rest } = row;
  return { ...rest, detail: shareable ?? row.detail };
}

function ifLike(form: RegExp, text: string | undefined): string | undefined {
  return form.test(text ?? "") ? text : undefined;
}
