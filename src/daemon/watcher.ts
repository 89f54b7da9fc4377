import { membersOf, selects, sharesNetworkOf } from "../incident/selection.ts";
import type { EngineEvent } from "../model/container.ts";
import type { ServiceReport } from "../model/report.ts";
import type { Case } from "../reconcile/case.ts";
import type { Host, Run } from "../reconcile/host.ts";
import { saveLastLooks } from "../reconcile/last-look.ts";
import type { LoopResult } from "../reconcile/run.ts";
import type { Claim } from "../reconcile/smart.ts";
import type { Scope } from "../reconcile/ward.ts";
import { watch } from "../reconcile/watchdog.ts";
import { Agenda } from "./agenda.ts";

/** Reports that come close together share one write. */
const BATCH_MS = 50;

/** Runs watchdog passes side by side, and keeps any service from being in two at once. */
export class Watcher {
  readonly agenda = new Agenda();
  readonly busy = new Set<string>();
  private batch?: { findings: [Case, ServiceReport][]; saved: Promise<void> };

  constructor(private readonly wake: () => void) {}

  /** `admitted` is called once the pass has claimed its services, and the next may begin. */
  async pass(run: Run, whole: boolean, admitted: () => void): Promise<LoopResult> {
    // Frozen, so that a service that is freed during the look is not judged without having been inspected.
    const busy = new Set(this.busy);
    const due = this.agenda.takeDue(run.clock.nowMs(), busy);
    const claimed = new Set<string>();
    try {
      return await watch(run, {
        whole,
        scope: this.scope(whole, due, busy, run),
        admitted: (patients) => {
          for (const { name } of patients) for (const set of [claimed, this.busy]) set.add(name);
          admitted();
        },
        save: async (patient, report) => {
          await this.save(run, patient, report);
          const { diagnosis } = patient;
          const unsettled =
            diagnosis.kind === "suspect" || (diagnosis.kind === "held" && diagnosis.hold === "deploy");
          if (!patient.hold()) this.agenda.noteReport(report, unsettled, run.clock.nowMs());
          for (const set of [claimed, this.busy]) set.delete(report.name);
          this.wake();
        },
      });
    } finally {
      for (const name of claimed) this.busy.delete(name);
    }
  }

  /** Keeps passes away from a service while another loop repairs it. */
  readonly claim: Claim = async (service, work) => {
    if (this.busy.has(service)) return undefined;
    this.busy.add(service);
    try {
      return await work();
    } finally {
      this.busy.delete(service);
      this.wake();
    }
  };

  private scope(
    whole: boolean,
    due: { events: EngineEvent[]; services: Set<string> },
    busy: Set<string>,
    { clock }: Host,
  ): Scope {
    return (watched, listed) => {
      const named = watched.filter(
        ({ service }) =>
          due.services.has(service.name) || due.events.some((event) => selects(service.selector, event)),
      );
      for (const { service } of named)
        if (busy.has(service.name)) this.agenda.visit(service.name, clock.nowMs());
      const owners = named.flatMap(({ service }) => membersOf(service.selector, listed));
      const sidecars = listed.filter(
        (each) => each.networkOwner && owners.some((owner) => sharesNetworkOf(each, owner)),
      );
      const concerned = whole
        ? watched
        : [
            ...new Set([
              ...named,
              ...watched.filter(({ service }) => sidecars.some((each) => selects(service.selector, each))),
            ]),
          ];
      return concerned.filter(({ service }) => !busy.has(service.name));
    };
  }

  private save({ clock, store, log }: Host, patient: Case, report: ServiceReport): Promise<void> {
    if (patient.found.last?.state !== report.state)
      log.info(`${report.name} is ${report.state}: ${report.reason}`);
    if (!this.batch) {
      const findings: [Case, ServiceReport][] = [];
      const saved = clock.sleep(BATCH_MS).then(() => {
        this.batch = undefined;
        store.change((change) =>
          saveLastLooks(
            change,
            findings.map(([each]) => each),
            findings.map(([, each]) => each),
          ),
        );
      });
      this.batch = { findings, saved };
    }
    this.batch.findings.push([patient, report]);
    return this.batch.saved;
  }
}
