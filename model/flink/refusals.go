package flink

import (
	"cmp"
	"math"
	"strconv"
	"strings"
	"time"

	"github.com/misim/misim/internal/lazy"
	"github.com/misim/misim/model/flink/scenario"
	"github.com/misim/misim/model/internal/doc"
)

// This file holds what Flink or Kafka would not start with. Each rule names the class that has it.

const (
	// shortestCheckpoint is CheckpointConfig's bound on both the interval and the timeout.
	shortestCheckpoint = 10 * time.Millisecond
	// longestKafkaTime is the most that a setting of Kafka's type INT holds.
	longestKafkaTime = math.MaxInt32 * time.Millisecond
	// longestPrefix is KafkaSinkBuilder's bound on a transactional id prefix, in bytes.
	longestPrefix = 64_000
	// linger is the producer's linger.ms since Kafka 4.0. Before, it is 0.
	linger = 5 * time.Millisecond
)

// checkSettings refuses those that are sound one by one, but not together. The error is at the one that
// was set last, or else at the job's node n.
func (r *jobReader) checkSettings(n *doc.Node, version scenario.Version) {
	j, f := &r.job, &r.scenario.Flink
	refuse := func(options, format string, args ...any) {
		r.errorf(cmp.Or(r.lastSet(strings.Fields(options)...), n), format, args...)
	}
	if f.HeartbeatTimeout < f.HeartbeatInterval { // HeartbeatServices
		refuse("heartbeat.timeout heartbeat.interval",
			"Flink refuses a heartbeat.timeout (%v) below its heartbeat.interval (%v)",
			f.HeartbeatTimeout, f.HeartbeatInterval)
	}
	if j.MaxParallelism != 0 && j.Parallelism > j.MaxParallelism { // ExecutionJobVertex
		refuse("parallelism pipeline.max-parallelism",
			"Flink refuses a parallelism (%d) above its pipeline.max-parallelism (%d)", j.Parallelism, j.MaxParallelism)
	}
	if j.Restart.Kind == scenario.ExponentialDelay { // ExponentialDelayRestartBackoffTimeStrategy
		const key = strategyPrefix + "exponential-delay."
		s := j.RestartOn(version)
		if s.Delay > s.MaxDelay {
			refuse(key+"initial-backoff "+key+"max-backoff",
				"Flink refuses an initial-backoff (%v) above its max-backoff (%v)", s.Delay, s.MaxDelay)
		}
	}
	if least := r.leastDeliveryTimeout(); j.Sink.DeliveryTimeout < least { // KafkaProducer
		refuse("delivery.timeout.ms request.timeout.ms",
			"Kafka refuses a delivery.timeout.ms (%v) below its request.timeout.ms (%v) plus linger.ms (%v)",
			j.Sink.DeliveryTimeout, j.Sink.RequestTimeout, r.linger)
	}
	if j.Sink.Guarantee == scenario.ExactlyOnce && r.topic(j.Sink.Topic) != nil { // TransactionStateManager
		most := r.scenario.Kafka[j.Sink.Topic.Cluster].MaxTransactionTimeout
		if j.Sink.TransactionTimeout > most {
			n = at(at(n, "sink"), "transaction_timeout")
			refuse("transaction_timeout transaction.max.timeout.ms",
				"Kafka refuses a transaction_timeout (%v) above the brokers' transaction.max.timeout.ms (%v)",
				j.Sink.TransactionTimeout, most)
		}
	}
}

func (r *jobReader) leastDeliveryTimeout() time.Duration {
	return min(r.job.Sink.RequestTimeout+r.linger, longestKafkaTime)
}

// checkSpelling refuses a value of setup.flink.config that misim can read and Flink cannot.
// On the command line the spelling is misim's own.
func (r *reader) checkSpelling(n *doc.Node, version scenario.Version) {
	number, unit := splitUnit(n.Text)
	_, isNumber := doc.Number(number)
	// These became durations in 1.20.
	wasMillis := n.HasKey("heartbeat.interval") || n.HasKey("heartbeat.timeout") || n.HasKey("slot.request.timeout")
	switch {
	case fromCommandLine(n), strings.HasSuffix(n.Key, "multiplier"):
	case n.HasKey("restart-strategy"), n.HasKey("restart-strategy.type"): // RestartStrategyOptions
		if is(n, "flink-default") || strings.ContainsAny(n.Text, "_ ") {
			r.errorf(n,
				"Flink has no restart strategy %q among none, fixed-delay, failure-rate and exponential-delay", n.Text)
		}
	case isNumber && !isWhole(number): // TimeUtils and ConfigurationUtils
		r.errorf(n, "Flink reads only a whole number here, found %q", n.Text)
	case isNumber && unit != "" && wasMillis && version.Before(scenario.Version{Major: 1, Minor: 20}):
		r.errorf(n, "Flink %s reads only milliseconds without a unit here, found %q", version, n.Text)
	}
}

// checkBrokerTime refuses a time of broker_config that Kafka's ConfigDef cannot read.
func (r *reader) checkBrokerTime(n *doc.Node) {
	if !fromCommandLine(n) && !isWhole(n.Text) {
		r.errorf(n, "Kafka reads only whole milliseconds without a unit here, found %q", n.Text)
	}
}

func isWhole(text string) bool {
	_, err := strconv.ParseInt(strings.TrimSpace(text), 10, 64)
	return err == nil
}

var legalTopic = lazy.Regexp(`^[A-Za-z0-9._-]{1,249}$`)

// checkTopicName refuses a name that Kafka's Topic does, alone or beside the others of its cluster.
func (r *reader) checkTopicName(n *doc.Node, others []scenario.Topic) {
	name := n.String()
	if n.IsSet() && (!legalTopic().MatchString(name) || name == "." || name == "..") {
		r.errorf(n, `Kafka refuses the topic name %q: a name is 1 to 249 ASCII letters, digits, ".", "_" and "-", `+
			`other than "." and ".."`, name)
	}
	for _, other := range others {
		if other.Name != name && strings.ReplaceAll(other.Name, ".", "_") == strings.ReplaceAll(name, ".", "_") {
			r.errorf(n, `Kafka refuses the topic %q beside %q: it takes "." and "_" for the same`, name, other.Name)
		}
	}
}
