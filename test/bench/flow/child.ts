import { spawn } from "node:child_process";
import { once } from "node:events";
import { fileURLToPath } from "node:url";
import { messageOf } from "../../../dist/core/error.js";
import { defer } from "../rig/cleanup.js";

type Methods = Record<string, (...args: never[]) => unknown>;
type Reply = { id: number; value?: unknown; error?: string };

/** Runs a module that calls `serve` in a process of its own, and gives a function that calls its methods. */
export function startChild<Served extends Methods>(module: URL, wrapper: string[] = []) {
  const [file, ...args] = [
    ...wrapper,
    process.execPath,
    ...process.execArgv,
    fileURLToPath(module),
  ];
  const child = spawn(file, args, { stdio: ["ignore", "inherit", "inherit", "ipc"] });
  const waiting = new Map<number, (reply: Reply) => void>();
  child.on("message", (reply: Reply) => waiting.get(reply.id)?.(reply));
  const ended = once(child, "exit");
  defer(async () => {
    if (child.connected) child.disconnect();
    await ended;
  });

  let lastId = 0;
  return async <Name extends keyof Served>(
    name: Name,
    ...given: Parameters<Served[Name]>
  ): Promise<Awaited<ReturnType<Served[Name]>>> => {
    const id = ++lastId;
    const replied = new Promise<Reply>((resolve) => waiting.set(id, resolve));
    child.send({ id, name, given }, () => {});
    const gone = ended.then((): Reply => ({ id, error: `${[file, ...args].join(" ")} exited` }));
    const { value, error } = await Promise.race([replied, gone]).finally(() => waiting.delete(id));
    if (error !== undefined) throw new Error(error);
    return value as Awaited<ReturnType<Served[Name]>>;
  };
}

/** Answers the parent's calls, and exits when the parent lets go. */
export function serve(methods: Methods) {
  const answer = async (call: { id: number; name: string; given: never[] }): Promise<Reply> => {
    try {
      return { id: call.id, value: await methods[call.name](...call.given) };
    } catch (error) {
      return { id: call.id, error: messageOf(error) };
    }
  };
  process.on("message", (call: Parameters<typeof answer>[0]) => {
    void answer(call).then((reply) => process.send?.(reply, () => {}));
  });
  // The rig's handler for this signal stops whatever the process has started.
  process.on("disconnect", () => process.emit("SIGINT"));
}
