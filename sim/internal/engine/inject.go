package engine

// inject applies a mesh's fault injection to an exchange that is about to begin.
func (r *run) inject(e *exchange) {
	p := e.route.policy
	delayed := p.Inject.Delay > 0 && p.chance.Float64() < float64(*p.Inject.Delayed)
	if p.chance.Float64() < float64(p.Inject.Aborted) {
		e.result = e.failure(errored)
	}
	e.phase = injected
	switch {
	case delayed:
		e.wakeIn(p.Inject.Delay.Std())
	case e.result.status == failed:
		e.wakeIn(0)
	default:
		r.beginAttempts(e)
	}
}

func (r *run) afterInjection(e *exchange) {
	if e.result.status == failed {
		r.giveUp(e, e.result, errored)
	} else {
		r.beginAttempts(e)
	}
}
