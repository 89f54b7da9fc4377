import { parentPort, workerData } from "node:worker_threads";
import { playAll, search } from "./search.ts";

parentPort?.postMessage(await (Array.isArray(workerData) ? playAll : search)(workerData));
