import { readFile, stat } from "node:fs/promises";
import { invalid } from "../../core/error.js";
import { flowLimits } from "../../core/flow/limits.js";

const fileProblems: Record<string, string> = {
  ENOENT: "does not exist. Check the path",
  ENOTDIR: "does not exist. Check the path",
  EACCES: "cannot be read. Check its permissions",
  ERR_ENCODING_INVALID_ENCODED_DATA: "is not UTF-8 text. Save it as UTF-8",
};

/** Puts a file system error in words, without the absolute path that its message holds. */
export function describeFileError(error: unknown): string {
  const code = (error as NodeJS.ErrnoException).code ?? "unknown error";
  return fileProblems[code] ?? `cannot be read (${code}). Check the path`;
}

/** Reads a file of a suite. A problem is reported at `location`, about `subject`. */
export async function readTextFile(
  path: string,
  location: string,
  subject: string,
): Promise<string> {
  let problem: string;
  try {
    const stats = await stat(path);
    if (!stats.isFile()) {
      problem = "is not a regular file. Name a file";
    } else if (stats.size > flowLimits.fileBytes) {
      problem = `is over ${flowLimits.fileBytes} bytes. Split it`;
    } else {
      return new TextDecoder("utf-8", { fatal: true }).decode(await readFile(path));
    }
  } catch (error) {
    problem = describeFileError(error);
  }
  throw invalid(location, `${subject} ${problem}.`);
}
