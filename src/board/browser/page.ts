import type { Some, View } from "../shapes.ts";
import { chosen, chosenRange } from "./address.ts";
import { el, find, setText, syncList, toneOf } from "./dom.ts";
import { drawDeploy, drawOutage, drawPlanned, drawRelease } from "./history.ts";
import { drawActivity, drawClosed, drawIncident } from "./incidents.ts";
import { drawHold, drawJob, drawLoop, drawRule } from "./rows.ts";
import { drawService, drawTimelineOf, drawWindow, graphsOf, serviceHeadline } from "./service.ts";
import { setHostTime, since } from "./times.ts";

let shown: View | undefined;

export function showView(view: View): void {
  const only = chosen().get("service");
  const isOwn = only !== null && !view.headline.isAboutHeal;
  shown = { ...view, headline: isOwn ? serviceHeadline(only, view.services.shown[0]) : view.headline };
  setHostTime(view.nowMs);
  document.body.classList.toggle("of-service", only !== null);
  document.body.classList.toggle("locked", view.locked !== undefined);
  find("main").hidden = false;
  setText(find("#crumb"), only ?? "");
  showHead(shown);
  if (only === null) showServices(view);
  else showService(view);
  showLists(view, only === null ? "heal uptime" : `heal uptime ${only}`);
  const filter = chosen().get("filter") ?? "";
  const lists = [...document.querySelectorAll<HTMLElement>("section:has(.items)")];
  find("#unmatched").hidden = filter === "" || lists.some(({ hidden }) => !hidden);
  for (const button of document.querySelectorAll<HTMLElement>("button[data-range], button[data-state]")) {
    const { range, state } = button.dataset;
    button.setAttribute("aria-pressed", String(range === chosenRange() || state === filter));
  }
}

function showHead({ host, headline, counts, warnings, locked, hasRun }: View): void {
  setText(find("#host"), host);
  find("#headline").className = `headline ${headline.tone}${headline.isAboutHeal ? " alarm" : ""}`;
  setText(find("#title"), headline.title);
  setText(find("#summary"), headline.text);
  syncList(find("#counts"), counts, ({ state }) => state, drawCount);
  syncList(
    find("#warnings"),
    warnings,
    ({ text }) => text,
    ({ text }) => el("li", "warn", text),
  );
  find("#sign-in").hidden = !locked;
  find<HTMLFormElement>("#sign-in").action = `sign-in${location.search}`;
  setText(find("#token-file"), locked?.tokenFile ?? "");
  find("#first-steps").hidden = hasRun;
}

function showServices({ services }: View): void {
  section("services", services, ({ name }) => name, drawService);
  find("#show-more").hidden = services.shown.length === services.total;
}

function showService({ services, detail }: View): void {
  find("#availability").hidden = false;
  syncList(find("#windows"), detail?.windows ?? [], ({ range }) => range, drawWindow);
  syncList(find("#timeline"), services.shown, ({ name }) => name, drawTimelineOf);
  syncList(
    find("#graphs"),
    services.shown.flatMap(graphsOf),
    ({ name }) => name,
    ({ draw }) => draw(),
  );
  section("releases", all(detail?.releases ?? []), ({ image }) => image, drawRelease);
  section("planned", all(detail?.planned ?? []), ({ fromMs }) => `${fromMs}`, drawPlanned);
}

function showLists(view: View, uptimeCommand: string): void {
  const longer = `See ${uptimeCommand} --since ${chosenRange()}.`;
  section("incidents", view.incidents, ({ id }) => id, drawIncident, "Use the filter to reach them.");
  section("outages", view.outages, ({ service, fromMs }) => `${service} ${fromMs}`, drawOutage, longer);
  section("deploys", view.deploys, ({ name }) => name, drawDeploy, "Each service's page has its own.");
  section("closed", all(view.closed), ({ id, atMs }) => `${id} ${atMs}`, drawClosed);
  section("loops", all(view.loops), ({ name }) => name, drawLoop);
  section("holds", view.holds, ({ kind, service }) => `${kind} ${service}`, drawHold, "See heal status.");
  section("jobs", view.jobs, ({ id }) => id, drawJob, "See heal job list.");
  section("rules", view.rules, ({ id }) => id, drawRule, "See heal rules list.");
  section("activity", all(view.activity), ({ seq }) => String(seq), drawActivity);
}

/** With a problem, the page is greyed: an old "All is well" must not pass for a present one. */
export function showLink(problem: string | undefined): void {
  const banner = find("#lost");
  document.body.classList.toggle("lost", problem !== undefined);
  const [word, tone] = problem
    ? ["not live", "bad"]
    : shown?.headline.isAboutHeal
      ? ["out of date", "warn"]
      : ["live", "good"];
  find("#link").className = `pill ${tone}`;
  setText(find("#link"), word);
  if (problem) setText(find("#title"), "The present state is unknown");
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
  find(`#${id}`).hidden = total === 0;
  syncList(find(`#${id} .items`), shown, keyOf, draw);
  const more = document.querySelector<HTMLElement>(`#${id} .more`);
  if (more) setText(more, total > shown.length ? `And ${total - shown.length} more. ${hint}` : "");
}
