import type { Policy } from "../model/policy.ts";
import { withAutohealSettings } from "./autoheal.ts";
import { autohealChannels } from "./autoheal-channels.ts";
import { buildPolicy } from "./build.ts";
import { POLICY_VERSION } from "./schema/policy.ts";
import { collectSecrets } from "./secrets.ts";

/** The policy where there is no file. It reads autoheal's variables, so that a change of image is the whole move. */
export function embeddedPolicy(env: NodeJS.ProcessEnv): Policy {
  const policy = { ...buildPolicy({ version: POLICY_VERSION }, new Map()), notify: autohealChannels(env) };
  return withAutohealSettings({ ...policy, secrets: collectSecrets(policy, new Map()) }, env);
}
