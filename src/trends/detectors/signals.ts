import type { Judgement, Series } from "../../model/series.ts";
import { formatSpan } from "../../model/time.ts";
import { aligned, currentStretch, lasts, spanOf, stepsOf, trailing } from "./series.ts";

const UNSAMPLED: Judgement = { verdict: "undecided", sentence: "has no samples yet" };

export function judgeBound(
  series: Series,
  { above, below }: { above?: number; below?: number },
  forMs: number,
  show: (value: number) => string = showPlain,
): Judgement {
  const stretch = currentStretch(series);
  const now = stretch.at(-1);
  if (!now) return UNSAMPLED;
  const breachOf = (value: number): string | undefined => {
    if (above !== undefined && value > above) return `above ${show(above)}`;
    return below !== undefined && value < below ? `below ${show(below)}` : undefined;
  };
  const breach = breachOf(now.value);
  if (!breach) return { verdict: "clear", sentence: `is ${show(now.value)}, within its bound` };
  const run = trailing(stretch, ({ value }) => breachOf(value) === breach);
  return byDuration(run, forMs, `is ${show(now.value)} and has been ${breach}`);
}

export function judgeQueue(backlog: Series, progress: Series, forMs: number): Judgement {
  const depths = currentStretch(backlog);
  const now = depths.at(-1);
  if (!now) return UNSAMPLED;
  if (now.value <= 0) return { verdict: "clear", sentence: "has nothing waiting" };
  const waiting = `has ${showPlain(now.value)} waiting`;
  const [queued, done] = aligned(depths, currentStretch(progress, "counter"));
  const step = stepsOf(done.slice(-2))[0];
  if (!step)
    return { verdict: "undecided", sentence: `${waiting}, and too few samples to judge its progress` };
  if (step.change > 0) {
    const sentence = `${waiting} and finished ${showPlain(step.change)} in ${formatSpan(step.elapsedMs)}`;
    return { verdict: "clear", sentence };
  }
  const run = trailing(queued, ({ value }, index) => value > 0 && done[index]?.value === done.at(-1)?.value);
  return byDuration(run, forMs, `${waiting} and has finished nothing`);
}

function byDuration(run: Series, forMs: number, state: string): Judgement {
  const sentence = `${state} for ${formatSpan(spanOf(run))}`;
  if (lasts(run, forMs)) return { verdict: "found", sentence };
  return { verdict: "undecided", sentence: `${sentence} of the ${formatSpan(forMs)} allowed` };
}

function showPlain(value: number): string {
  return String(Number.isInteger(value) ? value : Number(value.toPrecision(6)));
}
