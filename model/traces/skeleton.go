package traces

import (
	"fmt"
	"slices"

	"github.com/misim/misim/model"
	"github.com/misim/misim/model/internal/kube"
)

// skeletonOperation is the one operation of each service that only a manifest describes.
const skeletonOperation = "call"

// sketch makes a model of manifests alone: a service for each workload, which calls the hosts in its *_ADDR variables.
func (r *Result) sketch(cluster *kube.Cluster, options Options) error {
	if len(cluster.Workloads) == 0 {
		return model.Problems{{Message: "the files hold no spans, and no workload such as a Deployment"}}
	}
	if options.Users > 0 || options.Metrics != nil {
		return model.Problems{{Message: "users and metrics calibrate traces, and the files hold no spans"}}
	}
	names := workloadNames(cluster.Workloads)
	if err := checkNames(options, names); err != nil {
		return err
	}
	r.Architecture, r.Experiment = new(model.Architecture), newExperiment(0)
	f := newFleet(cluster)
	for i, name := range names {
		s := newService(name)
		s.Operations = []model.Operation{{Name: skeletonOperation, Demand: model.Fixed(1)}}
		d := f.apply(&s, []int{i})
		b := budget{config: &s, use: use{utilization: options.Utilization[name]}}
		b.size(nil)
		s.Assumed = b.guesses()
		r.Architecture.Services = append(r.Architecture.Services, s)
		r.Services = append(r.Services, b.summary(d.workloads))
	}
	called := r.connect(f, names)
	for i, s := range r.Architecture.Services {
		if !called[i] && (len(called) == 0 || len(s.Operations[0].Dependencies) > 0) {
			target := model.Target{Service: s.Name, Operation: skeletonOperation}
			r.Experiment.Generators = append(r.Experiment.Generators, generator(target, 1))
		}
	}
	for i, offer := range model.Offered(r.Architecture, r.Experiment) {
		if given := options.Utilization[offer.Service]; given > 0 && offer.Utilization > 0 {
			r.Architecture.Services[i].Operations[0].Demand = model.Fixed(rounded(given / offer.Utilization))
		}
	}
	r.explainFleet(f)
	r.Measured = append(r.Measured, "Who calls whom, from the variables named *_ADDR.")
	r.Assumed = []string{
		fmt.Sprintf("Each service has one operation, %q, which takes 1 ms of CPU "+
			"and calls each of its hosts once, in parallel.", skeletonOperation),
		"Each service at the top of the call graph gets a request a second. Edit these figures, or import traces too.",
	}
	return nil
}

// workloadNames tells workloads of one name apart by their namespace, and then by their kind.
func workloadNames(workloads []kube.Workload) []string {
	names := make([]string, len(workloads))
	for _, suffix := range []func(*kube.Workload) string{
		func(w *kube.Workload) string { return w.Name },
		func(w *kube.Workload) string { return "." + w.Namespace },
		func(w *kube.Workload) string { return "." + w.Kind },
	} {
		uses := map[string]int{}
		for _, name := range names {
			uses[name]++
		}
		for i, name := range names {
			if name == "" || uses[name] > 1 {
				names[i] += suffix(&workloads[i])
			}
		}
	}
	return names
}

// connect adds the calls between workloads, but for those that would close a cycle,
// and returns the workloads that are called.
func (r *Result) connect(f *fleet, names []string) (called map[int]bool) {
	called = map[int]bool{}
	var unknown, cyclic []string
	const entered, left = 1, 2
	state := map[int]int{}
	var visit func(int)
	visit = func(from int) {
		state[from] = entered
		op := &r.Architecture.Services[from].Operations[0]
		for _, host := range hostsOf(&f.cluster.Workloads[from]) {
			matches := f.Match(host)
			if matches == nil {
				unknown = append(unknown, host)
			}
			choice := model.Dependency{Probability: new(model.Share(1))}
			for _, to := range matches {
				if state[to] == 0 {
					visit(to)
				}
				if state[to] == left {
					called[to] = true
					target := model.Target{Service: names[to], Operation: skeletonOperation}
					choice.OneOf = append(choice.OneOf, model.Dependency{Target: target})
				} else if to != from {
					cyclic = append(cyclic, names[from]+" -> "+names[to])
				}
			}
			if len(choice.OneOf) == 1 {
				op.Dependencies = append(op.Dependencies, choice.OneOf[0])
			} else if len(choice.OneOf) > 1 {
				op.Dependencies = append(op.Dependencies, choice)
			}
		}
		state[from] = left
	}
	for i := range names {
		if state[i] == 0 {
			visit(i)
		}
	}
	if unknown != nil {
		r.warn("no workload answers to these hosts, so calls to them are left out: " + list(unknown))
	}
	if cyclic != nil {
		r.warn("these calls would close a cycle, and are left out: " + list(cyclic))
	}
	return called
}

func hostsOf(w *kube.Workload) (hosts []string) {
	for _, c := range w.Containers {
		for _, a := range c.Addresses {
			if a.IsAddr() && a.Host != "" && !slices.Contains(hosts, a.Host) {
				hosts = append(hosts, a.Host)
			}
		}
	}
	return hosts
}
