# Run with: promtool test rules deploy/alerts.test.yml
rule_files: [alerts.yml]

tests:
  - name: a loop that stops, and one that goes on
    interval: 1m
    input_series:
      - { series: 'heal_loop_due_timestamp_seconds{instance="a", loop="watch"}', values: 300x20 }
      - { series: 'heal_loop_due_timestamp_seconds{instance="b", loop="watch"}', values: 300+60x20 }
    alert_rule_test:
      - { alertname: HealHasGoneQuiet, eval_time: 7m, exp_alerts: [] }
      - alertname: HealHasGoneQuiet
        eval_time: 8m
        exp_alerts:
          - exp_labels: { severity: critical, instance: a, loop: watch }
            exp_annotations:
              summary: "heal has gone quiet on a: its watch loop no longer finishes. Next: heal doctor"

  - name: a daemon that dies, and one that is restarted
    interval: 1m
    input_series:
      - { series: 'heal_daemon_missing{instance="a"}', values: 0 1 1 }
      - { series: 'heal_daemon_missing{instance="b"}', values: 0 1 0 }
    alert_rule_test:
      - alertname: HealDaemonIsMissing
        eval_time: 2m
        exp_alerts:
          - exp_labels: { severity: critical, instance: a }
            exp_annotations:
              summary: "heal's daemon is not running on a. Next: heal status"

  - name: one host of two vanishes
    interval: 1m
    input_series:
      - { series: 'heal_policy_valid{instance="a"}', values: 1 1 stale }
      - { series: 'heal_policy_valid{instance="b"}', values: 1x20 }
    alert_rule_test:
      - { alertname: HealMetricsAreMissing, eval_time: 6m, exp_alerts: [] }
      - alertname: HealMetricsAreMissing
        eval_time: 7m
        exp_alerts:
          - exp_labels: { severity: critical, instance: a }
            exp_annotations:
              summary: "a no longer reports heal's metrics. Next: check the host, then the board or the text file"

  - name: a service needs a person, unless one has paused it
    interval: 1m
    input_series:
      - { series: 'heal_service_needs_person{instance="a", service="web"}', values: 0 1 1 }
      - { series: 'heal_service_state{instance="a", service="web", state="held"}', values: 0 0 1 }
    alert_rule_test:
      - { alertname: HealServiceNeedsPerson, eval_time: 0m, exp_alerts: [] }
      - alertname: HealServiceNeedsPerson
        eval_time: 1m
        exp_alerts:
          - exp_labels: { severity: critical, instance: a, service: web }
            exp_annotations:
              summary: "web on a needs a person. Next: heal status"
      - { alertname: HealServiceNeedsPerson, eval_time: 2m, exp_alerts: [] }

  - name: the engine is away
    interval: 1m
    input_series:
      - { series: 'heal_trouble{instance="a", kind="engine"}', values: 1x5 }
    alert_rule_test:
      - { alertname: HealHostNeedsPerson, eval_time: 1m, exp_alerts: [] }
      - alertname: HealHostNeedsPerson
        eval_time: 2m
        exp_alerts:
          - exp_labels: { severity: critical, instance: a, kind: engine }
            exp_annotations:
              summary: "heal reports trouble on a: engine. Next: heal status"

  - name: an emergency container outlives its time
    interval: 1m
    input_series:
      - { series: 'heal_emergency_expiry_timestamp_seconds{instance="a", service="web"}', values: 120x5 }
    alert_rule_test:
      - { alertname: HealEmergencyExpired, eval_time: 2m, exp_alerts: [] }
      - alertname: HealEmergencyExpired
        eval_time: 3m
        exp_alerts:
          - exp_labels: { severity: warning, instance: a, service: web }
            exp_annotations:
              summary: "The emergency container of web on a has expired. Next: deploy a mended release"

  - name: one service keeps breaking, another broke once
    interval: 1m
    input_series:
      - { series: 'heal_incidents_total{instance="a", service="web"}', values: 0+1x10 }
      - { series: 'heal_incidents_total{instance="a", service="db"}', values: 0 1x9 }
    alert_rule_test:
      - alertname: HealRepairsOften
        eval_time: 10m
        exp_alerts:
          - exp_labels: { severity: warning, instance: a, service: web }
            exp_annotations:
              summary: "web on a keeps breaking. Next: heal log web"

  - name: messages stay in the outbox
    interval: 1m
    input_series:
      - { series: 'heal_undelivered_messages{instance="a"}', values: 2x20 }
    alert_rule_test:
      - { alertname: HealCannotDeliver, eval_time: 14m, exp_alerts: [] }
      - alertname: HealCannotDeliver
        eval_time: 15m
        exp_alerts:
          - exp_labels: { severity: warning, instance: a }
            exp_annotations:
              summary: "heal cannot deliver its messages from a. Next: heal doctor"

  - name: the watchdog was never set up on one host of two
    interval: 1m
    input_series:
      - { series: 'heal_policy_valid{instance="a"}', values: 1x20 }
      - { series: 'heal_policy_valid{instance="b"}', values: 1x20 }
      - { series: 'heal_loop_due_timestamp_seconds{instance="b", loop="watch"}', values: 300+60x20 }
    alert_rule_test:
      - alertname: HealIsNotScheduled
        eval_time: 15m
        exp_alerts:
          - exp_labels: { severity: warning, instance: a }
            exp_annotations:
              summary: "No timer or daemon runs heal's watchdog on a. Next: heal doctor"
