package engine

// A pool hands out values that are used again and again, so that the steady state allocates nothing. It can also list
// them, which spares every call an entry in a list.
type pool[T call | exchange] struct {
	free    []*T
	blocks  [][]T
	prepare func(value *T, number int)
	made    int
}

// take needs a free value. Callers check that themselves, which keeps it small enough to be inlined.
func (p *pool[T]) take() *T {
	last := len(p.free) - 1
	taken := p.free[last]
	p.free = p.free[:last]
	return taken
}

func (p *pool[T]) giveBack(value *T) { p.free = append(p.free, value) }

func (p *pool[T]) grow(n int) {
	block := make([]T, n)
	p.blocks = append(p.blocks, block)
	for i := n - 1; i >= 0; i-- {
		p.prepare(&block[i], p.made+i)
		p.giveBack(&block[i])
	}
	p.made += n
}

// each visits every value, the free ones too.
func (p *pool[T]) each(visit func(*T)) {
	for _, block := range p.blocks {
		for i := range block {
			visit(&block[i])
		}
	}
}

func (r *run) prepareCall(c *call, number int) { c.number, c.callRest = int32(number), &r.blankRest }

func prepareExchange(e *exchange, _ int) {
	e.role, e.furnished, e.callRest = exchangeRole, true, &e.rest
	e.exchange, e.timer.Handler = e, &e.call
}

func (r *run) giveRest(c *call) {
	c.furnished, c.callRest = true, r.rests.next()
	c.timer.Handler = c
}

func (r *run) newCall(parent *call, rt *route, role role) *call {
	if len(r.calls.free) == 0 {
		r.calls.grow(r.limits.moreCalls())
	}
	c := r.calls.take()
	c.role = role
	c.adopt(parent, rt, r.Now())
	return c
}

func (r *run) newExchange(parent *call, rt *route) *exchange {
	if len(r.exchanges.free) == 0 {
		r.exchanges.grow(r.limits.moreCalls())
	}
	e := r.exchanges.take()
	e.adopt(parent, rt, r.Now())
	e.instance = e.caller()
	e.rounds, e.attempts, e.wait, e.granted, e.filling, e.tried = 0, 0, 0, false, nil, e.tried[:0]
	return e
}

// release gives back a call that has no parent, child, timer or place in a line.
func (r *run) release(c *call) {
	if c.has(hasWaited | hasBaggage) {
		c.waits, c.baggage = waits{}, baggage{}
	}
	c.phase, c.flags = free, 0
	if c.role == exchangeRole {
		r.exchanges.giveBack(c.exchange)
	} else {
		r.calls.giveBack(c)
	}
}

// eachCall visits every open call.
func (r *run) eachCall(visit func(*call)) {
	visitOpen := func(c *call) {
		if c.phase != free {
			visit(c)
		}
	}
	r.calls.each(visitOpen)
	r.exchanges.each(func(e *exchange) { visitOpen(&e.call) })
}
