export interface PageCheck {
  url: string;
  /** CSS selectors of elements that must be visible. */
  require: string[];
  /** Text that must not show. */
  forbid: string[];
  /** CSS selectors of elements that are covered in screenshots. */
  mask: string[];
  /** Parts of URLs, errors and lines of text that are never held against the page. */
  ignore?: string[];
  viewport: { width: number; height: number };
  /** The share of pixels, from 0 to 1, that may differ from the known-good screenshot. Unset: any. */
  maxDrift?: number;
  /** How long one take may wait for the page to pass. */
  timeoutMs: number;
  headers: Record<string, string>;
  address?: { ip: string; port?: number };
}

/** What a later release is compared with. The lists hold hashes, since URLs and text may hold secrets. */
export interface PageTraits {
  contentType: string;
  /** Its HTML had closing tags. */
  closed: boolean;
  /** The requests that worked, those that failed, and those that were still open at the end. */
  worked: string[];
  failed: string[];
  open: string[];
  /** The failed requests that only asked the visitor to sign in. */
  signIn?: string[];
  /** A request for data to its own origin worked. */
  hasBackend: boolean;
  /** The scripts and stylesheets that it needed from other origins, and those origins. */
  suppliers: string[];
  /** Every error, also another party's and those that it only logged. */
  errors: string[];
  /** Its lines of text, but for the header, the navigation and the footer. */
  lines: string[];
  /** How many characters it showed. */
  size: number;
  /** The error screens and placeholders that it resembled. */
  screens: string[];
}

/** How a page behaved in a known-good release. */
export interface PageBaseline {
  /** The errors that it threw, in the form of `PageResult.errors`. */
  errors: string[];
  screenshot?: Buffer;
  /** Releases that heal 0.1 recorded have none. */
  traits?: PageTraits;
}

export interface PageResult {
  /** Safe to show: no password and no query. */
  url: string;
  verdict: "pass" | "fail" | "unknown";
  /** One scrubbed line that names the page and what was found, drift included. */
  detail: string;
  /** Uncaught errors, scrubbed, and without the parts that change from one load or build to the next. */
  errors: string[];
  /** With these, a result can serve as another check's baseline. */
  traits?: PageTraits;
  /** It failed in a way that time does not mend, such as a missing script, so nobody need wait for it. */
  lasting?: boolean;
  /** PNGs: the known-good release, this one, and their difference. */
  before?: Buffer;
  screenshot?: Buffer;
  diff?: Buffer;
  /** The share of pixels, from 0 to 1, that differ from `before`. */
  drift?: number;
}
