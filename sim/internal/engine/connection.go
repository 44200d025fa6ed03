package engine

import (
	"slices"
	"time"

	"github.com/misim/misim/sim/internal/kernel"
)

// connections are those that one caller has pinned. Calls take them in turn.
type connections struct {
	open []connection
	turn int
}

type connection struct {
	to *instance // nil until it is opened
	// It carries calls from ready on, and takes new ones until expires. One that no call has used has neither.
	ready, expires time.Duration
}

// lasts reports whether the connection takes another call. Nothing tells a caller of a lost node.
func (conn *connection) lasts(now time.Duration) bool {
	at := conn.to
	return at != nil && (conn.expires == 0 || now < conn.expires) &&
		(at.state == running || at.state == stopping || at.silent && conn.expires > 0)
}

// next returns the connection for an attempt, which it opens if need be, or nil if there is no instance to open it to.
func (cs *connections) next(c *call) *connection {
	config, now := c.route.policy.Pinned, c.route.run.Now()
	cs.turn++
	if config.Each {
		if len(cs.open) == 0 || !cs.open[cs.turn%len(cs.open)].lasts(now) {
			cs.resolve(c, now)
		}
		if len(cs.open) == 0 {
			return nil
		}
		return &cs.open[cs.turn%len(cs.open)]
	}
	if len(cs.open) < config.Connections {
		cs.open, cs.turn = append(cs.open, connection{}), len(cs.open)
	}
	conn := &cs.open[cs.turn%len(cs.open)]
	if !conn.lasts(now) {
		at, counted := c.route.service.choose(c)
		if at == nil {
			return nil
		}
		if counted { // connections have no calls of their own to count
			c.balancing().Done(&at.Host)
		}
		*conn = connection{to: at}
	}
	return conn
}

// resolve keeps the connections that last, and adds one to each other instance that takes one.
func (cs *connections) resolve(c *call, now time.Duration) {
	if len(cs.open) == 0 {
		cs.turn = int(c.route.policy.chance.Uint32() >> 1) // or callers would march in step
	}
	cs.open = slices.DeleteFunc(cs.open, func(conn connection) bool { return !conn.lasts(now) })
	has := map[*instance]bool{}
	for _, conn := range cs.open {
		has[conn.to] = true
	}
	for _, at := range c.route.service.reachable(c).routable {
		if conn := (connection{to: at}); !has[at] && conn.lasts(now) {
			cs.open = append(cs.open, conn)
		}
	}
	slices.SortFunc(cs.open, func(a, b connection) int { return byNumber(a.to, b.to) })
}

// waitFor returns how long an attempt waits until its connection is open. conn is nil for one of its own.
func (r *run) waitFor(conn *connection, c *call) time.Duration {
	if conn == nil {
		return r.handshake(c)
	}
	if conn.expires == 0 && conn.to.state != dead {
		conn.ready, conn.expires = r.Later(r.handshake(c)), kernel.Never
		if p := c.route.policy; p.Pinned.MaxAge != nil {
			conn.expires = r.Later(time.Duration(float64(*p.Pinned.MaxAge)*(0.9+0.2*p.chance.Float64())) + 1)
		}
	}
	return max(conn.ready-r.Now(), 0)
}

// handshake returns the time of the round trips that open a connection. Linux repeats a lost one after a second.
func (r *run) handshake(c *call) (took time.Duration) {
	for range c.route.policy.roundTrips {
		for _, c.phase = range [...]phase{outbound, inbound} {
			delay, lost := r.journey(c)
			if lost {
				delay = time.Second
			}
			took = min(took+delay, kernel.Never/4)
		}
	}
	return took
}
