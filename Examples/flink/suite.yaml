format: v1
kind: suite
meta:
  name: suite
  description: The v1 examples as one gate.

scenarios:
  - {scenario: taskmanager-kill, runs: 100}
  - {scenario: lost-commit}
  - {scenario: lost-commit, as: short-outage, parameters: {outage: 10s}}
