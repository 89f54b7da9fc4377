import { crash, errorMessage, phpFatal, stackTrace } from "./error-screens.ts";
import { lineMark } from "./marks.ts";
import { isIgnored, type Subject } from "./observation.ts";
import type { Screen, View } from "./view.ts";
import { cutShort, defaultPage, placeholder, source, waiting } from "./wrong-pages.ts";

/** Two pictures that differ in no more than this share of their pixels are of the same page. */
const SAME_PICTURE = 0.001;
/** Those that say most about the cause come first. */
const RECOGNISERS = [
  source,
  defaultPage,
  phpFatal,
  stackTrace,
  errorMessage,
  crash,
  cutShort,
  waiting,
  placeholder,
];

export function screensOf(view: View): Screen[] {
  return RECOGNISERS.flatMap((recognise) => recognise(view) ?? []);
}

/** A screen is a fault unless the known-good release showed it too. */
export function weighScreens(
  { check }: Subject,
  view: View,
): { faults: string[]; notes: string[]; mayPass: boolean } {
  const { seen, traits } = view;
  const screens = screensOf(view).filter(({ found }) => !isIgnored(check, found));
  // Without traits, only the picture can tell that the known-good release showed the same.
  const wasShown = (found: string): boolean =>
    traits ? traits.screens.includes(lineMark(found)) : (seen.drift ?? 1) <= SAME_PICTURE;
  const fault = screens.find(({ found, needsBaseline }) => !wasShown(found) && (traits || !needsBaseline));
  return {
    faults: fault ? [fault.found] : [],
    notes: screens.slice(0, 1).map(({ found }) => found),
    mayPass: !!fault?.mayPass,
  };
}
