# Prometheus alert rules for heal. Add this file to `rule_files`. See docs/board.md.
groups:
  - name: heal
    rules:
      # The metric is a time, so this also fires from a text file that is no longer rewritten.
      - alert: HealHasGoneQuiet
        expr: time() - heal_loop_due_timestamp_seconds > 0
        for: 2m
        labels: { severity: critical }
        annotations:
          summary: "heal has gone quiet on {{ $labels.instance }}: its {{ $labels.loop }} loop no longer finishes. Next: heal doctor"

      - alert: HealDaemonIsMissing
        expr: heal_daemon_missing == 1
        for: 1m
        labels: { severity: critical }
        annotations:
          summary: "heal's daemon is not running on {{ $labels.instance }}. Next: heal status"

      - alert: HealMetricsAreMissing
        expr: max_over_time(heal_policy_valid[1d]) unless heal_policy_valid
        for: 5m
        labels: { severity: critical }
        annotations:
          summary: "{{ $labels.instance }} no longer reports heal's metrics. Next: check the host, then the board or the text file"

      # A watchdog that never ran on a schedule has no due time to miss.
      - alert: HealIsNotScheduled
        expr: heal_policy_valid unless ignoring (loop) heal_loop_due_timestamp_seconds{loop="watch"}
        for: 15m
        labels: { severity: warning }
        annotations:
          summary: "No timer or daemon runs heal's watchdog on {{ $labels.instance }}. Next: heal doctor"

      - alert: HealServiceNeedsPerson
        expr: heal_service_needs_person == 1 unless ignoring (state) heal_service_state{state="held"} == 1
        labels: { severity: critical }
        annotations:
          summary: "{{ $labels.service }} on {{ $labels.instance }} needs a person. Next: heal status"

      - alert: HealHostNeedsPerson
        expr: heal_trouble == 1
        for: 2m
        labels: { severity: critical }
        annotations:
          summary: "heal reports trouble on {{ $labels.instance }}: {{ $labels.kind }}. Next: heal status"

      - alert: HealEmergencyExpired
        expr: time() - heal_emergency_expiry_timestamp_seconds > 0
        labels: { severity: warning }
        annotations:
          summary: "The emergency container of {{ $labels.service }} on {{ $labels.instance }} has expired. Next: deploy a mended release"

      - alert: HealRepairsOften
        expr: increase(heal_incidents_total[6h]) >= 5
        labels: { severity: warning }
        annotations:
          summary: "{{ $labels.service }} on {{ $labels.instance }} keeps breaking. Next: heal log {{ $labels.service }}"

      - alert: HealCannotDeliver
        expr: heal_undelivered_messages > 0
        for: 15m
        labels: { severity: warning }
        annotations:
          summary: "heal cannot deliver its messages from {{ $labels.instance }}. Next: heal doctor"
