import { randomUUID } from "node:crypto";
import { hostname } from "node:os";
import type { Channel } from "../../model/channel.ts";
import type { Policy } from "../../model/policy.ts";
import { counted } from "../../model/text.ts";
import { sendThrough } from "../../notify/channels/index.ts";
import { keyOf } from "../../notify/outbox.ts";
import { advice, type Finding, fine, problem, problemFrom } from "./finding.ts";
import type { Setup } from "./setup.ts";

const MEND = "Check its address and credentials in the policy's `notify`, then run: heal doctor --notify";

export async function checkChannels(
  { notify }: Policy,
  options: Pick<Setup, "notify" | "dryRun" | "stateIfUsable">,
): Promise<Finding[]> {
  if (notify.length === 0) {
    const text = "The policy has no channel, so heal can wake nobody.";
    return [(options.notify ? problem : advice)(text, "Add one under `notify`.")];
  }
  const named = notify.map((channel, index) => ({ channel, name: `${channel.type} (channel ${index + 1})` }));
  if (options.notify && options.dryRun)
    return named.map(({ name }) => fine(`Would send a test through ${name}.`));
  if (options.notify)
    return Promise.all(named.map(({ channel, name }) => test(channel, name).catch(problemFrom)));
  const records = options.stateIfUsable()?.channels ?? {};
  const broken = named.flatMap(({ channel, name }) => {
    const failure = records[keyOf(channel)]?.failure;
    return failure ? problem(`${name} did not take its last message: ${failure.reason}.`, MEND) : [];
  });
  if (broken.length > 0) return broken;
  return [
    fine(`${counted(notify.length, "channel")}, none known to be broken. To try: heal doctor --notify`),
  ];
}

/** Past the outbox and the channel's filters: a test leaves no state, and is not tried again. */
async function test(channel: Channel, name: string): Promise<Finding> {
  const host = hostname();
  const id = randomUUID();
  const delivery = await sendThrough(channel, {
    id,
    event: "notice",
    incident: `heal-doctor-${id.slice(0, 8)}`,
    host,
    service: null,
    text: `[${host}] This is a test from \`heal doctor --notify\`. Nothing is wrong.`,
    atMs: Date.now(),
    routine: false,
  });
  return delivery.kind === "delivered"
    ? fine(`${name} took the test message.`)
    : problem(`${name} did not take the test message: ${delivery.reason}.`, MEND);
}
