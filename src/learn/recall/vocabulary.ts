/** Words that say nothing of a subject. They are rare in terse runbooks, so rarity alone would overrate them. */
export const COMMON_WORDS = `a about after again all also although always an and another any anymore anything are as at be
  because been before being between both but by came can cannot come could did do does doing done during each even ever
  every few find for found from get getting give go going gone got had half has have he her here his how i if in into
  is it its just keep kept last like made make many may me might more most much must my never new no nobody none nor not
  nothing now of off on once one only or other our out over own please right s said same saw say see seem seen several
  she should show since so some something stay still such t take than that the their them then there these they this
  those though three through to today too took two under until up us very was we went were what when where whether which
  while who why will with without would yesterday yet you your`;

/** On each line, words that name much the same thing in a symptom and in a runbook. */
export const RELATED_WORDS = `
  disk filesystem volume partition storage drive
  memory ram heap oom
  cpu processor core
  machine host node
  network interface nic link
  database db
  app application
  job task batch cron cronjob
  config configuration setting yaml yml
  certificate cert tls ssl x509 https
  clock time ntp chrony chronyd
  dns resolve lookup
  permission forbidden denied unauthorized rbac
  password credential token
  notification alert page message email mail slack
  send deliver notify
  deploy release rollout upgrade update
  metric sample graph
  raid mirror mdadm
  descriptor fd handle
  scale autoscale autoscaler
  down unreachable unavailable refused offline dead unresponsive
  slow sluggish latency lag late delay behind throttle
  hang stuck frozen stall blocked timeout
  crash die exit panic crashloop
  restart backoff loop
  full exhausted exceeded fill
  limit quota maximum max
  fail error broken
  invalid bad malformed syntax
  corrupt damaged
  drop lose lost loss missing
  duplicate twice
  flap intermittent unstable
  skew drift
  mismatch differ different inconsistent
  pending waiting unscheduled
  finish complete end
  start boot startup launch
  delete remove prune
  backup snapshot dump`;
