import { isRoutine, MOST_ACTIVITY, type Some, type Step, type View } from "../shapes.ts";
import { el, find, setText, syncList, toneOf } from "./dom.ts";
import { drawActivity, drawClosed, drawIncident } from "./incidents.ts";
import { drawDeploy, drawHold, drawJob, drawLoop, drawRule, drawService } from "./rows.ts";
import { setHostTime, since } from "./times.ts";

let activity: Step[] = [];
let isActivityDue = false;
let shown: View | undefined;

export function showView(view: View): void {
  const { headline, services, deploy } = view;
  shown = view;
  setHostTime(view.nowMs);
  find("main").hidden = false;
  setText(find("#host"), view.host);
  find("#headline").className = `headline ${headline.tone}`;
  setText(find("#title"), headline.title);
  setText(find("#summary"), headline.text);
  syncList(find("#counts"), view.counts, ({ state }) => state, drawCount);
  syncList(
    find("#warnings"),
    view.warnings,
    ({ text }) => text,
    ({ text }) => el("li", "warn", text),
  );
  find("#sign-in").hidden = !view.locked;
  setText(find("#token-file"), view.locked?.tokenFile ?? "");
  find("#empty").hidden = view.counts.length > 0;

  section("incidents", view.incidents, ({ id }) => id, drawIncident, "Filter the services to reach them.");
  section("services", services, ({ name }) => name, drawService);
  find("#services").hidden = view.counts.length === 0;
  find("#unmatched").hidden = services.total > 0;
  find("#show-more").hidden = services.shown.length === services.total;
  const deploys = { shown: deploy ? [deploy] : [], total: deploy ? 1 + deploy.more : 0 };
  section("deploy", deploys, () => "deploy", drawDeploy);
  section("closed", all(view.closed), ({ id }) => id, drawClosed);
  section("loops", all(view.loops), ({ name }) => name, drawLoop);
  section("holds", view.holds, ({ kind, service }) => `${kind} ${service}`, drawHold, "See heal status.");
  section("jobs", view.jobs, ({ id }) => id, drawJob, "See heal job list.");
  section("rules", view.rules, ({ id }) => id, drawRule, "See heal rules list.");
}

/** A burst of entries is drawn once. */
export function addActivity(steps: Step[]): void {
  activity = [...activity, ...steps.filter((step) => !isRoutine(step))].slice(-MOST_ACTIVITY);
  if (isActivityDue) return;
  isActivityDue = true;
  requestAnimationFrame(() => {
    isActivityDue = false;
    section("activity", all(activity.toReversed()), ({ seq }) => String(seq), drawActivity);
  });
}

/** With a problem, the page is greyed: an old "All is well" must not pass for a present one. */
export function showLink(problem: string | undefined): void {
  const banner = find("#lost");
  document.body.classList.toggle("lost", problem !== undefined);
  find("#link").className = `pill ${problem ? "bad" : "good"}`;
  setText(find("#link"), problem ? "not live" : "live");
  document.title = `${problem ? "Connection lost" : (shown?.headline.title ?? "heal")} · ${shown?.host ?? "heal"}`;
  banner.hidden = problem === undefined;
  if (problem && banner.dataset.problem !== problem) {
    const age = shown && el("span", "", " This page is from ", since(shown.nowMs, "ago"), ".");
    // Or a screen reader would announce each second.
    age?.setAttribute("aria-live", "off");
    banner.replaceChildren(el("strong", "", "Connection lost."), ` ${problem}`, age ?? "");
  }
  banner.dataset.problem = problem ?? "";
}

function drawCount({ state, count }: View["counts"][number]): HTMLElement {
  const button = el("button", `count ${toneOf(state)}`, el("strong", "", String(count)), ` ${state}`);
  button.dataset.state = state;
  return el("span", "", button);
}

function all<T>(items: T[]): Some<T> {
  return { shown: items, total: items.length };
}

function section<T>(
  id: string,
  { shown, total }: Some<T>,
  keyOf: (item: T) => string,
  draw: (item: T, index: number) => HTMLElement,
  hint = "",
): void {
  if (id !== "services") find(`#${id}`).hidden = total === 0;
  syncList(find(`#${id} .items`), shown, keyOf, draw);
  const more = document.querySelector<HTMLElement>(`#${id} .more`);
  if (more) setText(more, total > shown.length ? `And ${total - shown.length} more. ${hint}` : "");
}
