format: v1
kind: expected-result
meta: {name: lost-commit.expected, scenario: lost-commit}

default:
  baseline: {outcome: pass}
  candidate: {outcome: fail, oracle: kafka.id-set, reason: validator.kafka.id-set.missing-ids}

cases:
  - when: {outage: 10s}
    baseline: {outcome: pass}
    candidate: {outcome: pass}
