import pixelmatch from "pixelmatch";
import { PNG } from "pngjs";
import type { Box } from "./script.ts";

const MASK_COLOUR = [148, 155, 168, 255];
const CHANGED: [number, number, number] = [222, 64, 96];
/** The least difference in one channel, of 255, that makes a mark. */
const FAINTEST_INK = 6;

interface Drift {
  drift: number;
  diff: Buffer;
}

export function decode(png: Buffer): PNG {
  return PNG.sync.read(png);
}

export function encode(picture: PNG): Buffer {
  // One fixed filter: trying all five for each row takes several times as long.
  return PNG.sync.write(picture, { filterType: 2, deflateLevel: 6, deflateStrategy: 0 });
}

function clip(
  { x, y, width, height }: Box,
  picture: PNG,
): Record<"left" | "top" | "right" | "bottom", number> {
  return {
    left: Math.max(0, Math.floor(x)),
    top: Math.max(0, Math.floor(y)),
    right: Math.min(picture.width, Math.ceil(x + width)),
    bottom: Math.min(picture.height, Math.ceil(y + height)),
  };
}

/** Whether anything is drawn in the box, as opposed to one flat colour. */
export function hasInk(picture: PNG, box: Box): boolean {
  const { left, top, right, bottom } = clip(box, picture);
  const { data, width } = picture;
  const first = 4 * (top * width + left);
  for (let y = top; y < bottom; y++) {
    for (let at = 4 * (y * width + left); at < 4 * (y * width + right); at++) {
      if (Math.abs((data[at] ?? 0) - (data[first + (at % 4)] ?? 0)) >= FAINTEST_INK) return true;
    }
  }
  return false;
}

export function masked(picture: PNG, masks: Box[]): PNG {
  const copy = cropped(picture, picture.width, picture.height);
  const colour = Buffer.from(MASK_COLOUR);
  for (const mask of masks) {
    const { left, top, right, bottom } = clip(mask, copy);
    for (let y = top; y < bottom && left < right; y++) {
      copy.data.fill(colour, 4 * (y * copy.width + left), 4 * (y * copy.width + right));
    }
  }
  return copy;
}

/** Where the sizes differ, the area that only one picture has counts as changed. */
export function compare(before: PNG, after: PNG): Drift {
  const width = Math.min(before.width, after.width);
  const height = Math.min(before.height, after.height);
  const shared = new PNG({ width, height });
  const [a, b] = [cropped(before, width, height), cropped(after, width, height)];
  const changed = pixelmatch(a.data, b.data, shared.data, width, height, { alpha: 0.2, diffColor: CHANGED });
  const whole = new PNG({
    width: Math.max(before.width, after.width),
    height: Math.max(before.height, after.height),
  });
  whole.data.fill(Buffer.from([...CHANGED, 255]));
  PNG.bitblt(shared, whole, 0, 0, width, height, 0, 0);
  return { drift: 1 - (width * height - changed) / (whole.width * whole.height), diff: encode(whole) };
}

function cropped(picture: PNG, width: number, height: number): PNG {
  const copy = new PNG({ width, height });
  PNG.bitblt(picture, copy, 0, 0, width, height, 0, 0);
  return copy;
}
