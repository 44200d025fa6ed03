package stream

import (
	"errors"
	"os"
	"path/filepath"
	"testing"

	"go.yaml.in/yaml/v3"

	"github.com/misim/misim/internal/slow"
	"github.com/misim/misim/model"
	"github.com/misim/misim/model/flink"
)

// Fuzzing bytes seldom gets past the YAML parser, so this damages each value of a file in turn.
func TestDamagedScenarioIsRefusedOrRuns(t *testing.T) {
	slow.Skip(t)
	dense := setup{brokers: 3, flink: highly, steps: []string{
		warmUp, "loop: {times: 1, steps: [{" + killWorker + "}, {" + newWorker + "}]}", dropCommit,
		brokerFault("pause", leader, "duration: 9s"), brokerFault("rolling-restart", coordinate, "order: coordinator-first"),
		"packet_fault: {taskmanager: taskmanager-1, target: {kind: named, role: broker, name: broker-1}, mode: delay, delay_ms: 1, duration: 1s}",
		"stop: {target: {kind: selector, role: taskmanager, hosting: {job: copy, subtask: 0}}, duration: 1s, heal: resume}",
		"await: {condition: {type: record-threshold, cluster: k, topic: in, count: 1}, timeout: 1s, on_timeout: fail}",
		"validate: {type: kafka.no-hanging-transactions, cluster: k, transactional_id_prefix: c, stabilization_timeout: 1s}",
		"savepoint: {job: copy, as: a}", "restore: {job: copy, from: {type: savepoint, name: a}}", "savepoint_restore: {job: copy, parallelism: 2}",
	}}
	upgrade, _ := os.ReadFile(example("upgrade.yaml"))
	experiment, _ := os.ReadFile(example("lost-commit.yaml"))
	oldest := "{scenario: {phases: [{flink_version: 1.20, total_records: 9}, {jar: x}]}, chaos: [{type: kill-taskmanager, after_seconds: 1}], validate: [{type: kafka-count, topic: t}]}"
	path := filepath.Join(t.TempDir(), "test.yaml")
	for _, text := range []string{dense.yaml(), string(upgrade), string(experiment), oldest} {
		var root yaml.Node
		if err := yaml.Unmarshal([]byte(text), &root); err != nil {
			t.Fatal(err)
		}
		damage(&root, func() {
			data, _ := yaml.Marshal(&root)
			if err := os.WriteFile(path, data, 0o644); err != nil {
				t.Fatal(err)
			}
			plan, err := flink.Load(path, flink.Options{})
			if _, refused := errors.AsType[model.Problems](err); !refused && run(t, plan, Options{Runs: 1}).Verdict == "" {
				t.Errorf("no verdict for %s", data)
			}
		})
	}
}

func damage(n *yaml.Node, try func()) {
	for i, child := range n.Content {
		if n.Kind == yaml.MappingNode && i%2 == 0 {
			continue
		}
		for _, text := range []string{"null", "''", "{}"} {
			var other yaml.Node
			_ = yaml.Unmarshal([]byte(text), &other)
			n.Content[i] = other.Content[0]
			try()
		}
		n.Content[i] = child
		damage(child, try)
	}
}
