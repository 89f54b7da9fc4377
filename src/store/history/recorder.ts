import { messageOf } from "../../model/error.ts";
import type { Look } from "../../model/history.ts";
import { SECOND } from "../../model/time.ts";
import type { StateDirectory } from "../directory.ts";
import { saveLooks } from "./save.ts";
import type { Watch } from "./timeline.ts";

const NEWS_DELAY_MS = SECOND;
const OUTAGE_DELAY_MS = 10 * SECOND;
const USUAL_DELAY_MS = 30 * SECOND;
const GUARD_WAIT_MS = 2 * SECOND;
const MOST_WAITING = 50_000;

/** Gathers looks, and writes a change within a second and anything else twice a minute. It never throws. */
export class HistoryRecorder {
  /** Set by a daemon. */
  watch?: Watch;
  private waiting: Look[] = [];
  private readonly known = new Map<string, string>();
  private timer?: { handle: NodeJS.Timeout; dueMs: number };
  private isFailing = false;

  constructor(
    private readonly directory: StateDirectory,
    private readonly warn: (text: string) => void,
  ) {}

  readonly record = (looks: Look[]): void => {
    for (const look of looks) {
      const summary = `${look.state} ${look.hold !== undefined} ${look.container?.imageId} ${look.crashes?.at(-1)?.atMs}`;
      const isNews = this.known.get(look.service) !== summary;
      this.known.set(look.service, summary);
      this.waiting.push(look);
      const delayMs = isNews ? NEWS_DELAY_MS : look.state === "down" ? OUTAGE_DELAY_MS : USUAL_DELAY_MS;
      this.flushWithin(this.isFailing ? USUAL_DELAY_MS : delayMs);
    }
  };

  readonly flush = (): void => {
    const { directory } = this;
    clearTimeout(this.timer?.handle);
    this.timer = undefined;
    this.waiting = this.waiting.slice(-MOST_WAITING);
    // What room is left on a full disk is for repairs.
    if (this.waiting.length === 0 || directory.reserveReleased) return;
    try {
      directory.guarded(() => saveLooks(directory, this.waiting, Date.now(), this.watch), GUARD_WAIT_MS);
      this.waiting = [];
      this.isFailing = false;
    } catch (error) {
      if (!this.isFailing) this.warn(`Cannot save the outage history: ${messageOf(error)}`);
      this.isFailing = true;
    }
  };

  private flushWithin(delayMs: number): void {
    const dueMs = performance.now() + delayMs;
    if (this.timer && this.timer.dueMs <= dueMs) return;
    clearTimeout(this.timer?.handle);
    this.timer = { dueMs, handle: setTimeout(this.flush, delayMs).unref() };
  }
}
