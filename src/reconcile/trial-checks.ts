import { listenersOf, listeningPorts, portsSeenInside } from "../checks/listening.ts";
import { reachabilityOf } from "../incident/pages.ts";
import { CHECK_TIMEOUT_MS, type DirectCheck } from "../model/check.ts";
import type { Container } from "../model/container.ts";
import type { ProbeResult } from "../model/diagnosis.ts";
import { isEngineTrouble } from "../model/error.ts";
import type { PageCheck, PageResult } from "../model/page.ts";
import type { HttpCheck, Service } from "../model/policy.ts";
import { pageAt, portChecks, portsFor, traefikPorts } from "../releases/trial/checks.ts";
import type { NextRelease } from "../releases/trial/obstacles.ts";
import type { Run } from "./run.ts";

const NO_PORT = "no port of it is known";

interface AtPort<Check> {
  check: Check;
  ports: { live: number; next: number };
}

/** The checks that a trial has to pass: those that the live container passes at its own address. */
export class TrialChecks {
  private urls: AtPort<HttpCheck>[] = [];
  private direct: Record<"live" | "next", DirectCheck[]> = { live: [], next: [] };
  private pages: Promise<(AtPort<PageCheck> & { baseline: PageResult })[]> = Promise.resolve([]);
  /** What the live container does not pass at its own address. */
  private readonly misses: { detail: string }[] = [];
  private pageServers: AtPort<HttpCheck>[] = [];

  constructor(
    private readonly run: Pick<Run, "ports" | "signal">,
    private readonly service: Service,
    private readonly live: Container,
  ) {}

  /** Gives the reason if there is no such check. The live pages may still be loading when it returns. */
  async choose(next: NextRelease): Promise<string | undefined> {
    const { service, live } = this;
    const { checks } = this.run.ports;
    const open = service.http.length + service.pages.length > 0 ? await this.livePorts() : [];
    const { misses } = this;
    const atPort = async <Check>(check: Check, request: HttpCheck): Promise<AtPort<Check>[]> => {
      const results = await checks.directly(request, live, open);
      if (!results.some(passes)) misses.push(results[0] ?? { detail: NO_PORT });
      const ports = portsFor(
        request,
        results.filter(passes).flatMap(({ port }) => port ?? []),
        live,
        next,
      );
      return ports ? [{ check, ports }] : [];
    };
    const own = portChecks(service, live.labels);
    const [urls, pages, results] = await Promise.all([
      Promise.all(service.http.map((check) => atPort(check, check))),
      Promise.all(service.pages.map((check) => atPort(check, reachabilityOf(check)))),
      this.runDirect(own, live),
    ]);
    this.urls = urls.flat();
    misses.push(...results.filter((each) => !passes(each)));
    const passed = own.filter((_, index) => passes(results[index]));
    // A label may move a check to another port or path along with the release.
    const kept = passed.length === own.length && own.length > 0 ? portChecks(service, next.labels) : passed;
    this.direct = { live: passed, next: kept };
    this.pageServers = pages.flat().map(({ check, ports }) => ({ check: reachabilityOf(check), ports }));
    this.pages = this.take(pages.flat(), live, "live").then((taken) => {
      misses.push(...taken.filter((each) => !passes(each)));
      return pages
        .flat()
        .flatMap((page, index) =>
          passes(taken[index]) ? { ...page, baseline: taken[index] as PageResult } : [],
        );
    });
    if (this.urls.length + kept.length > 0 || (await this.pages).length > 0) return undefined;
    const why = misses[0]?.detail ?? NO_PORT;
    return `${live.name} passes none of its HTTP and page checks at its own address (${why})`;
  }

  /** A pass must not seem to cover the checks that were left out. */
  get leftOut(): string {
    const [first] = this.misses;
    return first
      ? `; ${this.misses.length} left out, which the live container does not pass at its own address (${first.detail})`
      : "";
  }

  /** The HTTP checks, and whether the pages' server answers. */
  async probe(given: Container, side: "live" | "next"): Promise<ProbeResult[]> {
    const { checks } = this.run.ports;
    const urls = [...this.urls, ...this.pageServers];
    const asked = [
      ...urls.map(({ ports }) => ports[side]),
      ...this.direct[side].flatMap((each) => ("port" in each ? each.port : [])),
    ];
    // The live container is reached on these ports, so listening only on loopback is a fault, as on a published port.
    const ports = asked.map((containerPort) => ({
      containerPort,
      hostIp: "",
      hostPort: 0,
      protocol: "tcp",
      fixed: false,
    }));
    const container = { ...given, ports };
    const results = await Promise.all([
      ...urls.map(({ check, ports }) => checks.directly(check, container, [ports[side]])),
      this.runDirect(this.direct[side], container),
    ]);
    return results.flat();
  }

  /** Docker's healthcheck, run now: a proxy that routes by health would never route to a release that fails it. */
  async healthcheck(container: Container): Promise<ProbeResult[]> {
    const { check, status } = container.health ?? {};
    if (!check || status === "healthy" || this.live.health?.status !== "healthy") return [];
    const results = await this.runDirect([{ kind: "exec", ...check }], container);
    return results.filter(({ verdict }) => verdict !== "unknown");
  }

  /** A container's pages, each compared with the live one as it was before the trial. */
  async judgePages(container: Container, side: "live" | "next"): Promise<PageResult[]> {
    return this.take(await this.pages, container, side);
  }

  /** Resolves once no browser runs any more. */
  async settled(): Promise<void> {
    await this.pages;
  }

  /** Where heal cannot see the container's process, as from a container of its own, it asks inside. */
  private async livePorts(): Promise<number[]> {
    const { live } = this;
    const inside = listenersOf(live)
      ? []
      : await portsSeenInside(live, this.run.ports.inventory, CHECK_TIMEOUT_MS, "heal trial").catch(
          (error) => (isEngineTrouble(error) ? [] : Promise.reject(error)),
        );
    return [...new Set([...(await listeningPorts(live)), ...inside, ...traefikPorts(live.labels)])].filter(
      Boolean,
    );
  }

  private async take(
    pages: (AtPort<PageCheck> & { baseline?: PageResult })[],
    container: Container,
    side: "live" | "next",
  ): Promise<PageResult[]> {
    const { ports: tools, signal } = this.run;
    if (pages.length === 0) return [];
    const reach = await tools.inventory.reach(container);
    const [ip] = "ips" in reach ? reach.ips : [];
    if (!ip) return [];
    const placed = pages.map(({ check, ports, baseline }) => ({
      check: pageAt(check, ip, ports[side]),
      baseline,
    }));
    return (await tools.checkPages(placed, signal)).map((result) => ({
      ...result,
      detail: result.detail.replace("the known-good release", "the live container"),
    }));
  }

  /** Without its labels, a container gets these checks and no other. */
  private runDirect(direct: DirectCheck[], container: Container): Promise<ProbeResult[]> {
    return this.run.ports.checks.run({ http: [], direct }, [{ ...container, labels: {} }]);
  }
}

function passes(result: { verdict: string } | undefined): boolean {
  return result?.verdict === "pass";
}
