import { setTimeout as sleep } from "node:timers/promises";
import { fetch } from "undici";

const EVERY_MS = 50;
const PATIENCE_MS = 2000;

export interface Visits {
  total: number;
  bad: number;
  /** The time from each bad visit to the next visit, summed. */
  downMs: number;
}

/** Whether the page comes in time and has the text. */
export async function shows(url: string, text: string): Promise<boolean> {
  try {
    const signal = AbortSignal.timeout(PATIENCE_MS);
    const response = await fetch(url, { signal, headers: { connection: "close" } });
    return (await response.text()).includes(text) && response.ok;
  } catch {
    return false;
  }
}

/** Asks for a page twenty times a second, whether or not the last answer has come, until `leave`. */
export function visit(url: string, text: string): { leave(): Promise<Visits> } {
  const visits: Promise<{ good: boolean; lastedMs: number }>[] = [];
  let staying = true;
  const stay = (async () => {
    while (staying) {
      const beganMs = performance.now();
      const answer = shows(url, text);
      await sleep(EVERY_MS);
      const lastedMs = performance.now() - beganMs;
      visits.push(answer.then((good) => ({ good, lastedMs })));
    }
  })();
  return {
    async leave() {
      staying = false;
      await stay;
      const bad = (await Promise.all(visits)).filter(({ good }) => !good);
      return {
        total: visits.length,
        bad: bad.length,
        downMs: bad.reduce((ms, each) => ms + each.lastedMs, 0),
      };
    },
  };
}
