import type { View } from "../shapes.ts";

const POLL_MS = 2000;
/** With a poll's wait, a board that hangs shows within 10 s. */
const PATIENCE_MS = 7000;
const RETRY_MS = 1000;
const SHORTEST_GAP_MS = 150;
const NO_ANSWER = "The board does not answer; trying again.";

interface Listener {
  query(): URLSearchParams;
  onView(view: View): void;
  /** Unset while the page is live. */
  onProblem(problem: string | undefined): void;
}

/**
 * Keeps the page in step with the board. Every tab asks for the view every two seconds, which works through
 * any proxy. A stream only makes it ask sooner, and one tab holds that for all: a browser opens six
 * connections to a host, so a stream in each tab would leave none for the views.
 */
export class Link {
  private readonly tabs = new BroadcastChannel(location.pathname);
  private seq?: number;
  private shownAtMs = Date.now();
  private isFetching = false;
  private isStale = false;

  constructor(private readonly listener: Listener) {}

  start(): void {
    this.tabs.addEventListener("message", () => this.poll());
    window.setInterval(() => this.poll(), POLL_MS);
    document.addEventListener("visibilitychange", () => this.poll());
    void this.refresh();
  }

  /** One request at a time, however many changes there are. */
  async refresh(): Promise<void> {
    this.isStale = true;
    if (this.isFetching) return;
    this.isFetching = true;
    while (this.isStale) {
      this.isStale = false;
      const problem = await this.fetchView().catch(() => NO_ANSWER);
      this.listener.onProblem(problem);
      await new Promise((done) => setTimeout(done, problem ? RETRY_MS : SHORTEST_GAP_MS));
    }
    this.isFetching = false;
  }

  private poll(): void {
    // A phone that wakes up still shows what it knew when it fell asleep.
    if (!document.hidden && !this.isFetching && Date.now() - this.shownAtMs > POLL_MS + PATIENCE_MS)
      this.listener.onProblem(NO_ANSWER);
    void this.refresh();
  }

  private async fetchView(): Promise<string | undefined> {
    const response = await fetch(`view?${this.listener.query()}`, {
      signal: AbortSignal.timeout(PATIENCE_MS),
    });
    if (!response.ok) return response.status > 500 ? NO_ANSWER : (await response.text()).slice(0, 400);
    const view: View = await response.json();
    this.shownAtMs = Date.now();
    this.listener.onView(view);
    if (this.seq !== undefined) return undefined;
    this.seq = view.seq;
    // Browsers have locks only on loopback and with TLS. The tab holds this one until it closes.
    void navigator.locks?.request(location.pathname, () => new Promise(() => this.follow()));
    return undefined;
  }

  /** EventSource's own retries end for good at the first refusal. */
  private follow(): void {
    const source = new EventSource(`events?after=${this.seq}`);
    const nudge = (): void => {
      this.tabs.postMessage(null);
      void this.refresh();
    };
    source.addEventListener("audit", ({ lastEventId }) => {
      this.seq = Number(lastEventId);
    });
    source.addEventListener("view", nudge);
    source.addEventListener("error", () => {
      source.close();
      nudge();
      window.setTimeout(() => this.follow(), POLL_MS);
    });
  }
}
