import type { Define } from "./commands.ts";

export function defineSetup(define: Define): void {
  define(
    "install <systemd|cron>",
    "write the timers or the cron file, and prepare the state directory",
    async () => (await import("./install.ts")).installCommand,
  )
    .option("--root <dir>", "write below this directory instead of /")
    .option("--daemon", "a service for `heal daemon` instead of the loops' timers")
    .option("--group <name>", "who shares the state directory with root (default: docker)")
    // Node itself would take an option named --env-file.
    .option("--variables <file>", "the runs' environment file (default: /etc/heal/heal.env)");
  define(
    "uninstall",
    "stop and remove what `heal install` wrote; the policy and the state stay",
    async () => (await import("./uninstall.ts")).uninstallCommand,
  ).option("--root <dir>", "remove below this directory instead of /");
  define(
    "doctor",
    "check that heal can do its work, and that its fence holds",
    async () => (await import("./doctor.ts")).doctorCommand,
  )
    .option("--notify", "send a test message through each channel")
    .option("--root <dir>", "look for the timers below this directory instead of /");
  define(
    "unit-failed <unit>",
    "tell a person that a systemd unit failed (for OnFailure=)",
    async () => (await import("./unit-failed.ts")).unitFailedCommand,
  );
}
