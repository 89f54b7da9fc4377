export interface Point {
  atMs: number;
  value: number;
}

/** Samples of one thing, oldest first. A new container starts a new series; gaps and counter resets stay in it. */
export type Series = Point[];

export interface Detection {
  /** One sentence with numbers, without the service's name or a full stop. */
  sentence: string;
  /** Exhaustion or expiry is imminent, which wakes a person. */
  urgent: boolean;
}

/** What a series says of a bound that the policy sets. */
export interface Judgement {
  /** `undecided`: the latest sample looks bad, but not for long enough yet, or there are too few samples. */
  verdict: "found" | "clear" | "undecided";
  sentence: string;
}
