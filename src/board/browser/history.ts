import { formatSpan } from "../../model/time.ts";
import type { DeployedPage } from "../../store/last-deploy.ts";
import type { DeployView, Detail, OutageView, ReleaseView } from "../shapes.ts";
import { serviceLink } from "./address.ts";
import { el, pill, toneOf } from "./dom.ts";
import { row } from "./rows.ts";
import { dateTime, since } from "./times.ts";

const VERDICTS: Partial<Record<DeployView["state"], string>> = {
  healthy: "passed",
  emergency: "rolled back",
  failing: "failed",
  unknown: "not verified",
};

export function drawOutage({ service, fromMs, lengthMs, count, cause, ending }: OutageView): HTMLElement {
  const length = lengthMs === undefined ? since(fromMs, "for") : formatSpan(lengthMs);
  return el(
    "li",
    "row",
    el(
      "div",
      "line",
      serviceLink(service),
      el(
        "span",
        `pill ${lengthMs === undefined ? "bad" : "plain"}`,
        lengthMs === undefined && "down ",
        length,
      ),
      lengthMs !== undefined && el("span", "quiet", ending),
      dateTime(fromMs),
    ),
    el("p", "", count > 1 ? `${count} outages, the last: ${cause}` : cause),
  );
}

export function drawPlanned({ fromMs, lengthMs, cause }: Detail["planned"][number]): HTMLElement {
  return row(pill(formatSpan(lengthMs), "info"), false, dateTime(fromMs), cause);
}

export function drawRelease({ image, atMs, marks, reason }: ReleaseView): HTMLElement {
  const [, name = image, id] = /^(.+) \((image \w+)\)$/.exec(image) ?? [];
  return row(name, el("span", "marks", ...marks.map((mark) => pill(mark))), dateTime(atMs), reason ?? id);
}

export function drawDeploy({
  name,
  atMs,
  state,
  reason,
  failure,
  images = {},
  pages,
  outdated,
}: DeployView): HTMLElement {
  const verdict = failure && toneOf(state) === "good" ? "failed" : (VERDICTS[state] ?? state);
  const tone = outdated ? "plain" : toneOf(verdict === "failed" ? verdict : state);
  const item = row(
    serviceLink(name),
    pill(verdict, tone),
    since(atMs, "ago"),
    failure ? `${failure}; ${reason}` : reason,
  );
  const named = Object.entries(images).map(([caption, image]) =>
    el("p", "quiet", `${caption}: `, el("code", "", image)),
  );
  if (outdated) item.append(el("p", "outdated", `Outdated: ${outdated}.`));
  item.append(...named, ...pages.map((page) => drawPage(page, outdated !== undefined)));
  return item;
}

function drawPage({ url, verdict, detail, pictures }: DeployedPage, isOutdated: boolean): HTMLElement {
  const figures = pictures.map(({ caption, file }) => {
    const image = Object.assign(el("img", ""), { alt: `${caption}: ${url}`, src: `pictures/${file}` });
    const link = Object.assign(el("a", "", image), { href: `pictures/${file}`, target: "_blank" });
    return el("figure", "", el("figcaption", "quiet", caption), link);
  });
  const badge = pill(verdict, isOutdated ? "plain" : undefined);
  return el("div", "page", el("p", "", badge, " ", detail), el("div", "pictures", ...figures));
}
