import { promisify } from "node:util";
import { PNG } from "pngjs";
import type { TakeScreenshotStep } from "../../../gen/tapfleet/v1/flow_pb.js";
import type { Rect } from "../../driver/index.js";
import type { Scope } from "../scope.js";
import { areaOf, intersect } from "../screen/geometry.js";
import { findElement } from "../screen/look-up.js";
import { StepFailure } from "../step-failure.js";

/** An endless repeat must not fill the host's disk. */
const MAX_SCREENSHOTS = 500;

export async function takeScreenshot(step: TakeScreenshotStep, scope: Scope): Promise<void> {
  const { phone, artifacts, masker } = scope.run;
  if (artifacts.count >= MAX_SCREENSHOTS) {
    throw new StepFailure(`A flow may take ${MAX_SCREENSHOTS} screenshots. Take fewer.`);
  }
  const name = masker.hideValues(await scope.expand(step.name));
  const found = step.cropOn && (await findElement(step.cropOn, scope));
  if (found?.alertText !== undefined) {
    throw new StepFailure("A system alert has no frame to crop to. Leave cropOn out.");
  }
  const whole = await phone.screenshot();
  const image = found ? await crop(whole, found.element.node.rect, found.screen.bounds) : whole;
  scope.artifactNames.push(artifacts.save(name, "png", image));
}

async function crop(png: Buffer, rect: Rect, bounds: Rect): Promise<Buffer> {
  const decoder = new PNG();
  const whole = await promisify<Buffer, PNG>(decoder.parse.bind(decoder))(png);
  const toPixels = (points: number): number => Math.round((points * whole.width) / bounds.width);
  const part = intersect(
    {
      x: toPixels(rect.x),
      y: toPixels(rect.y),
      width: toPixels(rect.width),
      height: toPixels(rect.height),
    },
    { x: 0, y: 0, width: whole.width, height: whole.height },
  );
  if (areaOf(part) === 0) throw new StepFailure("The element to crop to is off screen.");
  const cropped = new PNG({ width: part.width, height: part.height });
  PNG.bitblt(whole, cropped, part.x, part.y, part.width, part.height, 0, 0);
  return encode(cropped);
}

function encode(image: PNG): Promise<Buffer> {
  return new Promise((resolve, reject) => {
    const chunks: Buffer[] = [];
    image.on("data", (chunk: Buffer) => chunks.push(chunk));
    image.on("end", () => resolve(Buffer.concat(chunks)));
    image.on("error", reject);
    image.pack();
  });
}
