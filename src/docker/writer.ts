import type { Container } from "../model/container.ts";
import { DAY, MINUTE } from "../model/time.ts";
import { type CallOptions, type Connection, refusedWith } from "./connection.ts";
import { type ExecRequest, type ExecResult, execIn } from "./exec.ts";

/** Every change that heal can ask of the engine. Only the gate may hold one. */
export interface EngineWriter {
  start(id: string): Promise<void>;
  restart(container: Container): Promise<void>;
  exec(request: ExecRequest): Promise<ExecResult>;
}

function write(what: string, waitsMs = 0): CallOptions {
  return { what, needs: "CONTAINERS=1 and POST=1", timeoutMs: Math.min(waitsMs + MINUTE, DAY) };
}

export class DockerWriter implements EngineWriter {
  constructor(private readonly connection: Connection) {}

  async start(id: string): Promise<void> {
    try {
      await this.connection.call(write("start a container"), ({ docker }) => docker.getContainer(id).start());
    } catch (error) {
      if (!refusedWith(error, 304)) throw error;
    }
  }

  /** Without `t`, the engine honours the container's own stop timeout. */
  async restart({ id, stopTimeoutMs }: Container): Promise<void> {
    await this.connection.call(write("restart a container", stopTimeoutMs), ({ docker }) =>
      docker.getContainer(id).restart(),
    );
  }

  exec(request: ExecRequest): Promise<ExecResult> {
    return execIn(this.connection, request);
  }
}
