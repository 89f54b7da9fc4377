import type { Connection } from "../docker/connection.ts";
import { DockerWriter, type EngineWriter } from "../docker/writer.ts";
import { type DeployCommand, runDeploy } from "./deploy-command.ts";
import { type HostCommand, type HostResult, runOnHost } from "./host-command.ts";

/** The means to change a host. Other layers pass them to the gate and never use them. */
export interface Writer {
  engine: EngineWriter;
  runOnHost(command: HostCommand): Promise<HostResult>;
  runDeploy(command: Omit<DeployCommand, "toStderr">): Promise<string | undefined>;
}

export function realWriter(connection: Connection, stdoutIsTaken: boolean): Writer {
  return {
    engine: new DockerWriter(connection),
    runOnHost,
    runDeploy: (command) => runDeploy({ ...command, toStderr: stdoutIsTaken }),
  };
}
