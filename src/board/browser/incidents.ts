import type { ClosedView, IncidentView, Step } from "../shapes.ts";
import { serviceLink } from "./address.ts";
import { el, pill, toneOf } from "./dom.ts";
import { clockTime, since } from "./times.ts";

const KINDS: Record<string, string> = {
  opened: "Check failed",
  verdict: "Verdict",
  escalated: "Called a person",
  closed: "Closed",
  resumed: "Repairs resumed",
};
const MOST_AFFECTED = 6;
/** A command begins the advice, follows a colon or stands in backticks. */
const COMMAND = /`([^`]+)`|(?<=^|: )((?:docker|heal|df|journalctl|systemctl) [^,;]+)/;

export function drawIncident(incident: IncidentView): HTMLElement {
  const { service, needsPerson, held, openedAtMs, reason, tried, waiting, next, ack, affected, steps } =
    incident;
  const tone = needsPerson ? "bad" : "warn";
  const fact = (name: string, ...content: (string | HTMLElement)[]): HTMLElement =>
    el("div", "", el("dt", "", name), el("dd", "", ...content));
  const others = affected.length > MOST_AFFECTED ? ` and ${affected.length - MOST_AFFECTED} more` : "";
  const fold = el("details", "", el("summary", "", `Timeline (${steps.length})`), drawTimeline(steps));
  return el(
    "article",
    `card incident ${tone}`,
    el(
      "header",
      "",
      el("h3", "", service ? serviceLink(service) : "This host"),
      pill(needsPerson ? "needs a person" : held ? "held" : "under repair", tone),
      since(openedAtMs, "for"),
    ),
    el(
      "dl",
      "",
      fact("What is wrong", reason),
      fact("What heal did", tried),
      fact("Next", ...withCommands(next)),
      fact("Waiting for", waiting),
      ack &&
        fact("Taken by", ack.note ? `${ack.by}: ${ack.note} ` : `${ack.by} `, since(ack.untilMs, "expiry")),
      affected.length > 0 && fact("Also affected", affected.slice(0, MOST_AFFECTED).join(", ") + others),
    ),
    fold,
  );
}

export function drawClosed({ text, atMs, steps }: ClosedView): HTMLElement {
  const summary = el("summary", "", since(atMs, "ago"), el("span", "", text.split("\n")[0]));
  return el("div", "row", el("details", "", summary, drawTimeline(steps)));
}

export function drawActivity(step: Step): HTMLElement {
  const { service, loop, atMs, text, seq } = step;
  const item = el(
    "li",
    "row",
    el(
      "div",
      "line",
      service ? serviceLink(service) : el("strong", "", loop ?? "host"),
      el("span", "", labelOf(step)),
      clockTime(atMs),
    ),
    el("p", "quiet clamped", text.split("\n")[0]),
  );
  item.dataset.seq = String(seq);
  return item;
}

/** Each command can be selected with one tap. */
function withCommands(advice: string): (string | HTMLElement)[] {
  // Splitting keeps the two groups between the pieces of plain text.
  return advice
    .split(COMMAND)
    .flatMap((piece, index) => (!piece ? [] : index % 3 === 0 ? piece : el("code", "command", piece)));
}

function drawTimeline(steps: Step[]): HTMLElement {
  return el("ol", "timeline", ...steps.map(drawStep));
}

function drawStep(step: Step): HTMLElement {
  const [first, ...rest] = step.text.split("\n");
  // The card has said these already.
  const detail = rest.filter((line) => !/^(Tried:|Stopped because|What failed:) /.test(line)).join("\n");
  return el(
    "li",
    toneOf(step.outcome ?? step.kind),
    clockTime(step.atMs),
    el(
      "div",
      "",
      el("strong", "", labelOf(step)),
      " ",
      el("span", "quiet", first),
      detail !== "" && el("pre", "", detail),
    ),
  );
}

function labelOf({ kind, action, outcome }: Step): string {
  if (kind === "intent") return `Began ${action ?? "an action"}`;
  const label = action ? `${action} ${outcome ?? kind}` : (KINDS[kind] ?? kind);
  return label.charAt(0).toUpperCase() + label.slice(1);
}
