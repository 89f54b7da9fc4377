import type { Command } from "commander";

/** What `--help` adds below a command's options: the formats and limits that the manual points here for. */
const NOTES: Record<string, string> = {
  init: `
Run it while the services are sound, since it writes only checks that pass. It
leaves out containers labelled heal=false, those of \`compose run\`, and those
that an orchestrator owns.

An HTTP check is the first of these that passes: the path of the container's own
healthcheck; /health, /healthz, /api/health, /actuator/health or /up; /; a 404
for /. Except for the first, an answer that sets a cookie does not count, since
each check could leave a session behind. Nothing is sent to the ports of mail,
SSH, brokers and debuggers, or to any other server that greets first.

A service is a job if another waits for its end, or if it is named like one and
is under an hour old. One that may be a job or a worker gets one_shot: maybe, with
start and restart. A name with a version in it is selected by a label such
as service=shop, if there is one that only its containers have.`,

  doctor: `
It changes no container and no state. Run it as each user that runs heal. It
examines the policy, the engine, every check, hangs that nothing would notice,
the state directory, the audit log, the browser, the timers, known-good releases,
the gate (on a made-up container) and the channels.

A finding is ok, advice or a problem. The exit code is 1 with a problem, 2 with an
invalid policy, and otherwise 0. --json gives ok, protected and findings[] with
check, level, text and cure.`,

  install: `
The files name node, heal, the policy and the state directory by their absolute
paths, which may hold no line break or backslash. The engine's address, its TLS
settings and HEAL_BROWSER are written into them; the environment file overrides
those. The state directory gets mode 2770, and one that holds only other files
than heal's is refused. systemd ends a run five minutes after limits.run.
--dry-run --json gives each file's text.`,

  "unit-failed": `
The units call this themselves. A failed heal-watch or heal-daemon pages at most
once an hour, and any other unit gives a notice at most once in six hours. Exit
codes 1, 3 and 4 of a pass are no failures, since heal has reported them. Node
also exits with 1 when it cannot load heal: only the heartbeat and the other
loops notice that.`,

  daemon: `
SIGHUP reloads the policy. SIGTERM and SIGINT wait for a start or restart that is
under way, end a running remedy, and exit 0; a second signal ends it at once. A
second daemon on the same state exits 2. With --dry-run it prints its first pass
and exits. A board that fails is started again, after 1 s to 5 min.`,

  board: `
/?token=TOKEN gives a cookie for 30 days. With no token of your own, the Host
header must name loopback. X-Forwarded-Proto: https makes the cookie Secure. The
page lists ten open incidents and the worst 50 services. Deploy pictures take
12 MiB each and 48 MiB in all; the oldest go first.

/events is a stream of server-sent events, for 32 clients at most:
  audit  one audit entry, with its seq as the id; needs the token
  view   the page should fetch /view again
It starts after Last-Event-ID or ?after=SEQ, else at the present. A client that
takes nothing for 30 s is dropped, and can resume without a loss.`,

  trial: `
A Compose service is tried as its files say now; a missing image is built or
pulled, but nothing is rebuilt. Any other container is tried with its own settings
on the image. The trial is named heal-trial-SERVICE-..., and after kill -9 the next
run removes it. A trial costs no budget.

--json gives services[].trial.outcome, as \`heal deploy\` does:
  passed, not-needed, planned  exit 0; a deploy goes on
  not-made                     exit 3; a deploy goes on without a trial
  unknown                      exit 3; the live container fails too, so no deploy
  failed                       exit 4; no deploy`,

  releases: `
A release is known-good, rejected, lost or new. The rollback target is the newest
known-good one that does not run and has today's heal.schema label.

--json gives services[], each with name, stand_in, rollback_target and releases[]:
id, standing, image, image_id, at, reason, schema and running.`,

  rollback: `
--to also takes an image's id or name. While a stand-in serves, only --to goes
further back. The exit code is 0 once the earlier release serves, 1 if it was
refused or failed its checks, and 3 if it was cut short: the next pass then
finishes or undoes it. Services that go with it go back too, and one that cannot
is named after "Split:". If this command is killed, roll the rest back by name.

--json gives ok, dry_run and services[], each with name, release, reason, passes,
notes, actions, next and an outcome: done, planned, unchanged, refused, undone or
unfinished.`,

  explain: `
It changes nothing, and exits 0 whatever it finds. Like a pass, it waits out
tolerate, for 30 s at most, and opens pages only if one has failed. --json adds
checks, dependencies, would, limits and next to the fields of a dry run.`,

  status: `
It exits 1 while an incident is open, a daemon has been gone or frozen for 7 s, or
a loop has been silent for three times its usual interval and at least five
minutes. Runs at a terminal do not count as runs of a loop.

--prometheus exits 0 whatever the metrics say. For the textfile collector, write
it to a temporary file each minute, and rename that to heal.prom.`,

  uptime: `
--json gives services[], each with:
  name, availability  from 0 to 1, or null if it was neither up nor down
  up_seconds, down_seconds, planned_seconds, unknown_seconds
  outages[]           start, end, seconds, cause, ended_by, count
  planned[]           start, seconds, reason
ended_by is an action of heal's, or docker, deploy, operator, itself, stop or
unknown. It and end are null while the outage lasts.

The time between two looks counts as watched if it is at most 90 s, twice the
daemon's --interval, or 2.5 times a timer's usual gap and at most 20 min. Past
about 600 outages a day on the host, the shortest are merged; their count and
total length stay exact. Response times are kept for seven days.`,

  log: `
--json gives one object a line. Each line's hash is the SHA-256 of the line
without it. A last line that a crash has torn is not taken for tampering.`,

  recall: `
Runbooks are the .md, .markdown and .txt files under recall.runbooks, in UTF-8:
1 MiB each, and 20,000 files and 32 MiB in all. Links, hidden names and
node_modules are not read. A warning names what is left out.

An embeddings endpoint gets the query and the first 1,600 characters of each text.
The nearest texts are then listed even when none is relevant. If it fails, the
search is by keyword, and says why.

--json gives mode, reason, results, indexed, unchanged and warnings. A result has
kind, id, title, text, snippet, source and score. Scores compare only within one
search. It exits 0 also when nothing is found.`,

  rules: `
A candidate's score starts at 1, stays from 1 to 5, and follows the last ten
incidents: +1 where its remedy cured, -1 where it was not needed, -2 where it
failed. Feedback moves it by one, but cannot stand in for incidents. A first-try
cure teaches nothing.

States:
  candidate, ready   ready at a score of 4 and three incidents
  active             signed, and followed
  review             its service or remedy is gone, it was not needed for 90 days,
                     or its score fell to 2; a signed one is still followed
  suspended          it failed twice running; approve it again once it is ready
  ignored            unsigned, edited, malformed or in conflict with another
  rejected, revoked  a revoked version stays so even if git brings its file back

A rule is the file ID.yml:
  format: 1
  id: web-clear-cache-5e2a1c
  version: 1
  when: { service: web, symptom: http, log: 9b1d40aa }
  do: { first: clear-cache }    # also: skip: [restart], escalate_after: 1
symptom is a fault such as down, crash-loop, unhealthy or http (any http, tcp, exec
or logs check), or else memory or signal NAME. Without log, it holds whatever the
log shows. After an edit, remove ID.yml.sig and run:
  ssh-keygen -Y sign -n heal-rule -f KEY ID.yml`,

  "job run": `
At the limit the process group gets TERM, and KILL 10 s later. If this wrapper is
killed, the first slow pass after the limit ends the job, unless the host is
paused. The exit code is the job's own, or:
  124       it reached its limit
  126, 127  it could not be executed, or was not found
  2         wrong usage, an unusable state directory, or a temporary script
  3         a job of that name is running

A script in /tmp, /var/tmp, /dev/shm or $TMPDIR is refused, and one with
uncommitted changes gets a warning. Arguments are never stored. A few lines of
output are, with secrets masked. --progress-url may hold no login or query.

Limits:
  - Errors are known by English words. A flood in other words with a changing
    number passes for progress, as does a progress file that fills with errors.
  - A stall in a file or a counter can take two more slow passes to show.
  - The job writes to pipes, in a session of its own. It cannot ask for a password
    at the terminal, and may buffer its output: use python -u or stdbuf -oL.
  - Output that cannot be written is lost with one warning.
  - A process that leaves the group escapes the limit. So does a container that
    ignores TERM: use docker run --init.`,

  "job list": `
States:
  running, stuck     it runs; a slow pass has found it stuck, or ended it for that
  orphaned           it runs, and its wrapper is dead
  unknown            it belongs to another PID namespace or user
  succeeded, failed  it ended by itself
  limit              it was ended at its limit
  lost               the wrapper died or the host rebooted, so nobody saw the end
--json gives running and ended: up to 100 ends, 10 of each name.`,
};

export function helpNotes({ command }: { command: Command }): string {
  const { parent } = command;
  return NOTES[parent?.parent ? `${parent.name()} ${command.name()}` : command.name()] ?? "";
}
