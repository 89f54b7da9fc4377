import type { ContainerInspectInfo } from "dockerode";
import type { Secret } from "../model/policy.ts";
import { secretsOfProgram } from "../model/secrets.ts";

/** The secrets in a container's variables, command and healthcheck. */
export function secretsOf({ Name, Config }: ContainerInspectInfo): Secret[] {
  const command = [Config.Entrypoint ?? [], Config.Cmd ?? []].flat();
  const names = [Name.replace(/^\//, ""), Config.Labels?.["com.docker.compose.service"] ?? ""];
  return secretsOfProgram(Config.Env ?? [], [command, Config.Healthcheck?.Test ?? []], names);
}
