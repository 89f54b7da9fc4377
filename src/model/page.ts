export interface PageCheck {
  url: string;
  /** CSS selectors of elements that must be visible. */
  require: string[];
  /** Text that must not show. */
  forbid: string[];
  /** CSS selectors of elements that are covered in screenshots. */
  mask: string[];
  viewport: { width: number; height: number };
  /** The share of pixels, from 0 to 1, that may differ from the known-good screenshot. Unset: any. */
  maxDrift?: number;
  /** How long one take may wait for the page to pass. */
  timeoutMs: number;
  headers: Record<string, string>;
  address?: { ip: string; port?: number };
}

/** How a page behaved in a known-good release. */
export interface PageBaseline {
  /** The errors that it threw, in the form of `PageResult.errors`. */
  errors: string[];
  screenshot?: Buffer;
}

export interface PageResult {
  /** Safe to show: no password and no query. */
  url: string;
  verdict: "pass" | "fail" | "unknown";
  /** One scrubbed line that names the page and what was found, drift included. */
  detail: string;
  /** Uncaught errors, scrubbed, and without the parts that change from one load or build to the next. */
  errors: string[];
  /** PNGs: the known-good release, this one, and their difference. */
  before?: Buffer;
  screenshot?: Buffer;
  diff?: Buffer;
  /** The share of pixels, from 0 to 1, that differ from `before`. */
  drift?: number;
}
