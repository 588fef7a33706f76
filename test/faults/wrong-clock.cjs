// Preloaded into a process, this puts its wall clock hours out. Each SIGUSR2 moves it to the next.
const offsetsMs = process.env.CLOCK_OFFSET_HOURS.split(",").map((hours) => hours * 3_600_000);
const TrueDate = Date;
const now = () => TrueDate.now() + offsetsMs[0];

globalThis.Date = new Proxy(TrueDate, {
  construct: (_date, given, made) =>
    Reflect.construct(TrueDate, given.length ? given : [now()], made),
  get: (_date, name) => (name === "now" ? now : TrueDate[name]),
});

process.on("SIGUSR2", () => {
  offsetsMs.shift();
  console.error(`the clock is now ${offsetsMs[0] / 3_600_000} hours out`);
});
