import { BEAT_MS, type Step, type View } from "../shapes.ts";

const SILENCE_MS = 3 * BEAT_MS;
const RETRY_MS = 1000;
const SHORTEST_GAP_MS = 150;
const NO_ANSWER = "The board does not answer; trying again.";

interface Listener {
  query(): URLSearchParams;
  onView(view: View): void;
  onSteps(steps: Step[]): void;
  /** Unset while the page is live. */
  onProblem(problem: string | undefined): void;
}

/** Keeps the page in step with the board: entries are pushed, and the view is fetched when it has changed. */
export class Link {
  private seq?: number;
  private source?: EventSource;
  private silence?: number;
  private isHeard = false;
  private isFetching = false;
  private isStale = false;

  constructor(private readonly listener: Listener) {}

  /** One request at a time, however many changes there are. */
  async refresh(): Promise<void> {
    this.isStale = true;
    if (this.isFetching) return;
    this.isFetching = true;
    while (this.isStale) {
      this.isStale = false;
      const problem = await this.fetchView().catch(() => NO_ANSWER);
      if (problem) this.lose(problem);
      await new Promise((done) => setTimeout(done, problem ? RETRY_MS : SHORTEST_GAP_MS));
    }
    this.isFetching = false;
  }

  private async fetchView(): Promise<string | undefined> {
    const response = await fetch(`view?${this.listener.query()}`, {
      signal: AbortSignal.timeout(SILENCE_MS),
    });
    if (!response.ok) return response.status > 500 ? NO_ANSWER : (await response.text()).slice(0, 400);
    const view: View = await response.json();
    this.listener.onView(view);
    if (this.seq === undefined) {
      this.seq = view.seq;
      this.listener.onSteps(view.activity);
    }
    if (!this.source) this.follow();
    else if (this.isHeard) this.listener.onProblem(undefined);
    return undefined;
  }

  /** EventSource's own retries end for good at the first refusal, and it never notices a silent line. */
  private follow(): void {
    const source = new EventSource(`events?after=${this.seq}`);
    this.source = source;
    this.expectBeat();
    source.addEventListener("audit", ({ data }) => {
      const step: Step = JSON.parse(data);
      this.seq = step.seq;
      this.expectBeat();
      this.listener.onSteps([step]);
    });
    source.addEventListener("view", () => {
      this.isHeard = true;
      this.expectBeat();
      void this.refresh();
    });
    source.addEventListener("error", () =>
      this.lose(this.isHeard ? NO_ANSWER : "The board refuses the stream; too many pages may be open."),
    );
  }

  private expectBeat(): void {
    window.clearTimeout(this.silence);
    this.silence = window.setTimeout(() => this.lose(NO_ANSWER), SILENCE_MS);
  }

  private lose(problem: string): void {
    this.source?.close();
    this.source = undefined;
    this.isHeard = false;
    this.listener.onProblem(problem);
    window.clearTimeout(this.silence);
    this.silence = window.setTimeout(() => void this.refresh(), RETRY_MS);
  }
}
