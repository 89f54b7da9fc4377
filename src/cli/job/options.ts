import { randomUUID } from "node:crypto";
import { resolve } from "node:path";
import { describeInvocation, invocationOf } from "../../jobs/command-line.ts";
import { readSize } from "../../jobs/file-size.ts";
import { traceScript } from "../../jobs/provenance.ts";
import { HealError } from "../../model/error.ts";
import type { Job } from "../../model/job.ts";
import type { Scrub } from "../../model/secrets.ts";
import { oneLine } from "../../model/text.ts";
import { identifySelf, uptimeMs } from "../../store/process.ts";
import { operator } from "../operator.ts";
import { durationOption, type GlobalOptions } from "../options.ts";

export interface JobOptions extends GlobalOptions {
  name: string;
  limit: string;
  stall: string;
  endWhenStuck?: boolean;
  progressFile?: string;
  progressUrl?: string;
  progressMetric?: string;
  progressJson?: string;
}

/** The record of the job that a command line asks for. */
export function jobOf(options: JobOptions, argv: string[], scrub: Scrub): Job {
  if (!/^[A-Za-z0-9][\w.-]{0,63}$/.test(options.name)) {
    throw new HealError(
      "usage",
      "--name takes up to 64 letters, digits and `_ . -`, and starts with a letter or digit.",
      "Write it like --name nightly-crawl.",
    );
  }
  const script = traceScript(argv, process.env, process.cwd());
  return {
    id: randomUUID(),
    name: options.name,
    command: oneLine(scrub(describeInvocation(invocationOf(argv)))),
    script: script && { ...script, path: oneLine(scrub(script.path), 1000) },
    by: operator(),
    startedAtMs: Date.now(),
    startedUpMs: uptimeMs(),
    limitMs: durationOption("--limit", options.limit),
    stallMs: durationOption("--stall", options.stall),
    endWhenStuck: options.endWhenStuck === true,
    progressFile: options.progressFile ? fileOf(resolve(options.progressFile)) : undefined,
    counter: counterOf(options, scrub),
    wrapper: identifySelf(),
  };
}

function fileOf(path: string): Job["progressFile"] {
  const size = readSize(path);
  if ("value" in size) return { path, startBytes: size.value };
  throw new HealError(
    "usage",
    `--progress-file cannot be read: ${size.problem}.`,
    "Name a file that this user can see.",
  );
}

function counterOf(options: JobOptions, scrub: Scrub): Job["counter"] {
  const { progressUrl: url, progressMetric: metric, progressJson: json } = options;
  if (url === undefined && metric === undefined && json === undefined) return undefined;
  const parsed = URL.parse(url ?? "");
  if (!url || !parsed || !/^https?:$/.test(parsed.protocol) || !metric === !json) {
    throw new HealError(
      "usage",
      "A counter needs an http:// or https:// --progress-url, and either --progress-metric or --progress-json.",
      "Write it like --progress-url http://127.0.0.1:9100/metrics --progress-metric items_total.",
    );
  }
  if (parsed.username || parsed.password || parsed.search || scrub(url) !== url) {
    throw new HealError(
      "usage",
      "--progress-url is stored, so it may hold no login, query or secret.",
      "Serve the counter at a plain path on loopback, or use --progress-file.",
    );
  }
  return { url, metric, json };
}
