import { SECOND } from "../../model/time.ts";
import { choose, chosen } from "./address.ts";
import { find } from "./dom.ts";
import { Link } from "./link.ts";
import { showLink, showView } from "./page.ts";
import { refreshTimes } from "./times.ts";

const PAGE_OF_SERVICES = 50;

const filter = find<HTMLInputElement>("#filter");
let limit = PAGE_OF_SERVICES;

const link = new Link({
  query: () => new URLSearchParams([...chosen(), ["limit", String(limit)]]),
  onView: showView,
  onProblem: showLink,
});

function showFirst(count: number): void {
  limit = count;
  void link.refresh();
}

function setFilter(text: string): void {
  if (filter.value !== text) filter.value = text;
  choose("filter", text);
  showFirst(PAGE_OF_SERVICES);
}

filter.value = chosen().get("filter") ?? "";
filter.addEventListener("input", () => setFilter(filter.value));
find("#show-more").addEventListener("click", () => showFirst(2 * limit));
document.addEventListener("click", ({ target }) => {
  const { state, range } = (target as Element).closest("button")?.dataset ?? {};
  if (state) setFilter(filter.value === state ? "" : state);
  if (!range) return;
  choose("range", range);
  void link.refresh();
});
document.addEventListener("keydown", (event) => {
  if (event.key !== "/" || event.target instanceof HTMLInputElement || event.ctrlKey || event.metaKey) return;
  event.preventDefault();
  filter.focus();
});
setInterval(refreshTimes, SECOND);
link.start();
