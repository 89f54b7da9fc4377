import type { ContainerInspectInfo } from "dockerode";
import type { Secret } from "../model/policy.ts";
import { secretsOfProgram } from "../model/secrets.ts";

/** The secrets in a container's variables, command and healthcheck. `inFiles` count as more variables. */
export function secretsOf({ Name, Config }: ContainerInspectInfo, inFiles: string[]): Secret[] {
  const command = [Config.Entrypoint ?? [], Config.Cmd ?? []].flat();
  const names = [Name.replace(/^\//, ""), Config.Labels?.["com.docker.compose.service"] ?? ""];
  return secretsOfProgram(
    [...(Config.Env ?? []), ...inFiles],
    [command, Config.Healthcheck?.Test ?? []],
    names,
  );
}
