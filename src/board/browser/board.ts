import { SECOND } from "../../model/time.ts";
import { find } from "./dom.ts";
import { Link } from "./link.ts";
import { addActivity, showLink, showView } from "./page.ts";
import { refreshTimes } from "./times.ts";

const PAGE_OF_SERVICES = 50;

const filter = find<HTMLInputElement>("#filter");
let limit = PAGE_OF_SERVICES;

const link = new Link({
  query: () => new URLSearchParams({ filter: filter.value, limit: String(limit) }),
  onView: showView,
  onSteps: addActivity,
  onProblem: showLink,
});

function showFirst(count: number): void {
  limit = count;
  void link.refresh();
}

filter.addEventListener("input", () => showFirst(PAGE_OF_SERVICES));
find("#show-more").addEventListener("click", () => showFirst(2 * limit));
find("#counts").addEventListener("click", ({ target }) => {
  const state = (target as Element).closest("button")?.dataset.state;
  if (!state) return;
  filter.value = filter.value === state ? "" : state;
  find("#services").scrollIntoView({ block: "nearest" });
  showFirst(PAGE_OF_SERVICES);
});
document.addEventListener("keydown", (event) => {
  if (event.key !== "/" || event.target instanceof HTMLInputElement || event.ctrlKey || event.metaKey) return;
  event.preventDefault();
  filter.focus();
});
// A phone that wakes up shows what it knew when it fell asleep.
document.addEventListener("visibilitychange", () => void link.refresh());
setInterval(refreshTimes, SECOND);
void link.refresh();
