import { once } from "node:events";
import { connect as connectTo } from "node:net";
import jpeg from "jpeg-js";
import { expect, onTestFinished, test } from "vitest";
import { type SimulatedPhoneOptions, startSimulatedPhone } from "../../simulator/index.js";
import { connect } from "./wda-client.js";

async function watch(options: SimulatedPhoneOptions = {}) {
  const wda = await connect({ model: "iPhone SE", ...options });
  const { phone } = wda;
  const socket = connectTo(phone.mjpegPort ?? 0, "127.0.0.1");
  const chunks: Buffer[] = [];
  socket.on("data", (chunk) => chunks.push(chunk));
  await once(socket, "connect");
  const received = () => Buffer.concat(chunks).toString("latin1");
  const part = /--BoundaryString\r\nContent-type: image\/jpeg\r\nContent-Length: (\d+)\r\n\r\n/g;
  const frames = () => {
    const text = received();
    return [...text.matchAll(part)].flatMap(({ 0: header, 1: length, index }) => {
      const start = index + header.length;
      const end = start + Number(length);
      return text.startsWith("\r\n\r\n", end) ? [text.slice(start, end)] : [];
    });
  };
  return { ...wda, socket, received, frames };
}

test("it streams the screen as JPEG frames, and captures only for a client", async () => {
  const { phone, socket, received, frames } = await watch();
  await fetch(`${phone.url}/status`);
  expect(phone.mjpeg).toEqual({ clients: 0, framesCaptured: 0 });

  socket.write("anything");
  await expect.poll(() => frames().length, { timeout: 10_000 }).toBeGreaterThan(0);
  expect(received()).toMatch(/^HTTP\/1.0 200 OK\r\n[^]*?boundary=--BoundaryString\r\n\r\n--Bound/);
  const [home] = frames();
  expect(jpeg.decode(Buffer.from(home, "latin1"))).toMatchObject({ width: 750, height: 1334 });
  expect(phone.mjpeg.clients).toBe(1);

  phone.openApp("dev.tapfleet.counter");
  await expect.poll(() => frames().at(-1) !== home, { timeout: 10_000 }).toBe(true);
  socket.destroy();
  await expect.poll(() => phone.mjpeg.clients).toBe(0);
});

test("the stream ends with WDA, and the port can be left off", async () => {
  const { phone, socket } = await watch();
  socket.write("GET / HTTP/1.1\r\n\r\n");
  await once(socket, "data");
  phone.faults.kill();
  await once(socket, "close");

  const without = await startSimulatedPhone({ mjpegPort: false });
  onTestFinished(() => without.close());
  expect(without.mjpegPort).toBeUndefined();
});

test("a frame shows the screen as it was when it was captured, and is sent later", async () => {
  const { phone, socket, frames } = await watch({ latency: { timing: { videoDelayMs: 300 } } });
  const startMs = performance.now();
  socket.write("x");
  await once(socket, "data");
  phone.openApp("dev.tapfleet.counter");
  await expect.poll(() => frames().length).toBeGreaterThan(0);
  expect(performance.now() - startMs).toBeGreaterThan(295);
  await expect.poll(() => new Set(frames()).size).toBe(2);
  const [red, , blue] = jpeg.decode(Buffer.from(frames()[0], "latin1")).data;
  expect(blue - red, "the home screen is blue").toBeGreaterThan(10);
});

test("frames repeat on a still screen, and all differ while a spinner turns", async () => {
  let ticks = () => 0;
  const { phone, socket, frames, configure, launch, touch } = await watch({ now: () => ticks() });
  await configure({ mjpegServerFramerate: 60, mjpegScalingFactor: 50 });
  await launch("shop");
  await touch("tab-account");
  // The phone's clock moves on by a twentieth of a second for each capture.
  ticks = () => phone.mjpeg.framesCaptured * 50;
  socket.write("x");
  await expect.poll(() => frames().length).toBeGreaterThan(4);
  expect(new Set(frames()).size).toBe(1);
  expect(jpeg.decode(Buffer.from(frames()[0], "latin1"))).toMatchObject({
    width: 375,
    height: 667,
  });

  await touch("track-order");
  const first = phone.mjpeg.framesCaptured;
  await expect.poll(() => frames().length).toBeGreaterThan(first + 10);
  expect(new Set(frames().slice(first, first + 10)).size).toBe(10);
});
