/** Takes the place of src/store/process.ts for the sender, whose leases must know a simulated death. */
export const processTable = { last: 0, current: 0, living: new Set<number>() };

export const identify = () => ({ pid: processTable.current });

export const liveness = ({ pid }: { pid: number }) => (processTable.living.has(pid) ? "alive" : "dead");
