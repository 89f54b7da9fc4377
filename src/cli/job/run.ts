import { secretsOfCommand } from "../../jobs/command-line.ts";
import { GUARD_WAIT_MS, registerJob } from "../../jobs/registry.ts";
import { runJob } from "../../jobs/wrapper.ts";
import { HealError, messageOf } from "../../model/error.ts";
import type { Job } from "../../model/job.ts";
import { scrubberOf } from "../../model/secrets.ts";
import { type Change, emptyState, type StateStore } from "../../model/state.ts";
import { formatSpan } from "../../model/time.ts";
import type { Messenger } from "../../reconcile/ports.ts";
import { clearTrouble, notice } from "../../reconcile/troubles.ts";
import { lastChannels } from "../../store/last-channels.ts";
import { MemoryStateStore } from "../../store/state-store.ts";
import { systemClock } from "../clock.ts";
import { printDone } from "../output.ts";
import { findSetting, openStateStore, type Setting } from "../setting.ts";
import { type JobOptions, jobOf } from "./options.ts";

export async function jobRunCommand(
  options: JobOptions,
  operands: string[],
  argv: string[],
): Promise<number> {
  if (operands.length > 0 || !argv[0]) {
    throw new HealError(
      "usage",
      "`heal job run` takes its command after `--`.",
      "Write it like: heal job run --name crawl --limit 45m -- ./crawl.sh",
    );
  }
  const setting = findSetting(options);
  const { directory, policy, invalid } = setting;
  const scrub = scrubberOf([...(policy?.secrets ?? []), ...secretsOfCommand(argv, process.env)]);
  const job = jobOf(options, argv, scrub);
  const warnings = [
    invalid &&
      `The policy is invalid (\`heal doctor\` says why). Going on with the state in ${directory.root}.`,
    provenanceWarning(job),
  ];
  if (!options.quiet) for (const text of warnings) if (text) process.stderr.write(`heal: ${text}\n`);
  if (options.dryRun) {
    const text = `${job.command} would run as the job ${job.name}, for ${formatSpan(job.limitMs)} at most.`;
    printDone(options, text, { name: job.name, command: job.command });
    return 0;
  }

  const store = openStateStore(directory, false);
  const change = (edit: (change: Change) => void): void =>
    directory.guarded(() => store.change(edit), GUARD_WAIT_MS);
  const entry = { action: "end-job", data: { job: job.name } };
  registerJob(directory, job);
  const exitCode = await runJob(job, argv, {
    directory,
    scrub,
    beforeLimit: (text) => change(({ audit }) => audit({ ...entry, kind: "intent", text })),
    afterLimit: async (text, { outcome, detail }) => {
      const messenger = await voiceOf(setting, store);
      try {
        change((each) => {
          each.audit({ ...entry, kind: "outcome", outcome, text: detail });
          notice(messenger, each, text);
        });
      } catch (error) {
        const { notifier } = await voiceOf(setting, new MemoryStateStore(emptyState(), systemClock));
        await notifier.alarm({ event: "notice", incident: `job-${job.id}`, service: null, text });
        throw error;
      }
      await messenger.notifier.deliver();
    },
  });
  try {
    if (!store.read().troubles[`job:${job.name}`]) return exitCode;
    const messenger = await voiceOf(setting, store);
    change((each) => clearTrouble(messenger, each, `job:${job.name}`, `The job ${job.name} has ended`));
    await messenger.notifier.deliver();
  } catch (error) {
    process.stderr.write(`heal: ${scrub(messageOf(error))}\n`);
  }
  return exitCode;
}

/** Loaded on use: most jobs have nothing to tell. A shell without the policy uses the channels that the loops last had. */
async function voiceOf({ policy, directory }: Setting, store: StateStore): Promise<Messenger> {
  const { openMessenger } = await import("../wiring.ts");
  const audience =
    policy && (policy.file || policy.notify.length > 0) ? policy : { notify: lastChannels(directory) };
  // With no channel, the wrapper's own line on standard error is the message.
  return openMessenger(audience, directory, { store, silent: audience.notify.length === 0 });
}

function provenanceWarning({ script, command }: Job): string | undefined {
  if (script?.uncommitted)
    return `${script.path} has uncommitted changes. Commit them, so that what ran is known.`;
  if (script?.revision) return undefined;
  return `${script?.path ?? command} has no git revision. Commit the job's script, so that what ran is known.`;
}
