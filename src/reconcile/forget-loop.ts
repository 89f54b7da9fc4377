import type { Change } from "../model/state.ts";
import type { Messenger } from "./ports.ts";
import { closeUnwatched } from "./records.ts";
import { dropTrouble } from "./troubles.ts";

/** The troubles that only this loop can find to be over. */
const OWN_TROUBLES: Record<string, RegExp> = {
  watch: /^(observe|nothing)$/,
  smart: /^(signals$|space:|job:)/,
};

/** Stops expecting a loop that has been switched off, and closes the incidents that nothing else would. */
export function forgetLoop(messenger: Messenger, change: Change, loop: string): void {
  const { state } = change;
  const why = `The ${loop} loop is no longer expected`;
  delete state.loops[loop];
  for (const [kind, { met }] of Object.entries(state.troubles)) {
    if (kind === `quiet:${loop}`) dropTrouble(messenger, change, kind, why);
    else if (OWN_TROUBLES[loop]?.test(kind) || met?.by.endsWith(loop))
      dropTrouble(messenger, change, kind, `${why}, so heal no longer looks at this`);
  }
  // Either pass closes a service's own incident.
  const isUnwatched = loop in OWN_TROUBLES && !state.loops.watch && !state.loops.smart;
  for (const [name, { findings = {} }] of state.services) {
    for (const key of [
      ...(loop === "smart" ? Object.keys(findings) : []),
      ...(isUnwatched ? [undefined] : []),
    ])
      closeUnwatched(
        messenger,
        change,
        name,
        key,
        `${why}, so ${name}'s incident is closed without a check.`,
      );
  }
}
