import { createHash } from "node:crypto";
import { deadline } from "../../checks/connection-errors.ts";
import { readBody } from "../../checks/http/body.ts";
import { get, type Progress } from "../../checks/http/request.ts";

const MOST_REDIRECTS = 3;
const HEALTH_PATHS = ["/health", "/healthz", "/api/health", "/actuator/health", "/up"];

export interface Answer {
  status: number;
  /** Equal for two answers that one program gave for one path, although times and counters in them differ. */
  fingerprint: string;
  isHtml: boolean;
  /** It was read from a file. */
  isStatic: boolean;
  /** Each request may leave a session behind. */
  setsCookie: boolean;
}

/** An HTTP server, and what it has answered so far. No path is asked for twice. */
export class Site {
  readonly answers = new Map<string, Answer>();
  /** A request went unanswered for its whole time. */
  timedOut = false;
  private readonly asked = new Map<string, Promise<Answer | undefined>>();

  constructor(
    private readonly ip: string,
    private readonly port: number,
    readonly secure: boolean,
  ) {}

  /** `untilMs` is on the clock of `performance`. */
  ask(path: string, untilMs: number): Promise<Answer | undefined> {
    const asking =
      this.asked.get(path) ??
      this.fetch(path, untilMs).then((answer) => {
        if (answer) this.answers.set(path, answer);
        return answer;
      });
    this.asked.set(path, asking);
    return asking;
  }

  /** Asks for the healthcheck's path, or else the usual ones, and for `/`. One at a time, since a server may be tiny. */
  async explore(ownPath: string | undefined, untilMs: number): Promise<void> {
    for (const path of [...(ownPath ? [ownPath] : []), ...HEALTH_PATHS]) {
      const answer = await this.ask(path, untilMs);
      if (!answer && (this.timedOut || this.answers.size === 0)) return;
      // A server that refuses one stranger's request may count the others against it.
      if (answer && (isSuccess(answer) || [400, 401, 403, 429].includes(answer.status))) break;
    }
    await this.ask("/", untilMs);
  }

  private fetch(path: string, untilMs: number): Promise<Answer | undefined> {
    const progress: Progress = { stage: "connect" };
    return new Promise((resolve) => {
      const finish = (answer?: Answer): void => {
        cancel();
        progress.socket?.destroy();
        resolve(answer);
      };
      const cancel = deadline(Math.max(untilMs - performance.now(), 1), () => {
        this.timedOut = true;
        finish();
      });
      this.follow(path, progress, MOST_REDIRECTS).then(finish, () => finish());
    });
  }

  /** Follows only redirects that stay at this address. */
  private async follow(path: string, progress: Progress, redirectsLeft: number): Promise<Answer> {
    const origin = new URL(`${this.secure ? "https" : "http"}://localhost:${this.port}`);
    const headers = { host: origin.host, "user-agent": "heal", accept: "*/*" };
    const tls = this.secure ? { verify: false, name: origin.hostname } : undefined;
    const response = await get({ host: this.ip, port: this.port, path, headers, tls }, progress);
    const { statusCode: status = 0 } = response;
    const { location, "content-type": type = "" } = response.headers;
    const setsCookie = "set-cookie" in response.headers;
    const { text } = await readBody(response);
    progress.socket?.destroy();
    const next = status >= 300 && status < 400 && location && URL.parse(location, origin.origin + path);
    if (next && next.origin === origin.origin && redirectsLeft > 0) {
      const answer = await this.follow(next.pathname + next.search, progress, redirectsLeft - 1);
      return { ...answer, setsCookie: setsCookie || answer.setsCookie };
    }
    return {
      status,
      fingerprint: fingerprintOf(status, type, text),
      isHtml: type.startsWith("text/html"),
      isStatic: "last-modified" in response.headers,
      setsCookie,
    };
  }
}

export function isSuccess({ status }: Answer): boolean {
  return status >= 200 && status < 300;
}

/** The paths that pass and are harmless to repeat, best first. */
export function harmlessPaths(answers: ReadonlyMap<string, Answer>, ownPath?: string): string[] {
  const root = answers.get("/");
  return [...answers]
    .filter(([path, answer]) => {
      if (!isSuccess(answer)) return false;
      if (path === ownPath) return true;
      // A server that gives its front page for any path may have no such path in its next release.
      return !answer.setsCookie && (path === "/" || answer.fingerprint !== root?.fingerprint);
    })
    .map(([path]) => path);
}

export function fingerprintOf(status: number, type: string, body: string): string {
  const title = /<title[^<>]*>([^<]+)</i.exec(body)?.[1];
  const lasting = (title ?? body).replace(/[\w.-]+/g, (word) => (/\d/.test(word) ? "0" : word));
  return createHash("sha256")
    .update(`${status} ${type.split(";")[0]} ${lasting}`)
    .digest("hex");
}
