package judge

import (
	"time"

	"github.com/misim/misim/sim/record"
)

// A panel holds the gauges that judge the same requests. Many gauges do not fit into the processor's cache together, so
// it gathers notices, and each gauge takes them all while its own slices are at hand.
type panel struct {
	gauges  []*gauge
	notices []notice
}

// A panel gathers more notices the more gauges it has, but no more than stay in the cache themselves.
const (
	noticesPerGauge = 16
	mostNotices     = 4096
)

// A notice holds the arguments of the gauge's method that its kind stands for.
type notice struct {
	kind    noticeKind
	sent    bool
	request record.Request
	n       int64
	horizon time.Duration
}

type noticeKind uint8

const (
	started noticeKind = iota
	ended
	forgotten
)

func (p *panel) add(g *gauge) { p.gauges = append(p.gauges, g) }

func (p *panel) noteSent(at, horizon time.Duration) {
	p.post(notice{kind: started, request: record.Request{Sent: at}, horizon: horizon})
}

func (p *panel) note(r *record.Request, n int64, sent bool) {
	p.post(notice{kind: ended, request: *r, n: n, sent: sent})
}

func (p *panel) forget(sent time.Duration) {
	p.post(notice{kind: forgotten, request: record.Request{Sent: sent}})
}

func (p *panel) post(n notice) {
	p.notices = append(p.notices, n)
	if len(p.notices) >= min(noticesPerGauge*len(p.gauges), mostNotices) {
		p.flush()
	}
}

// flush hands each gauge the notices, in their order.
func (p *panel) flush() {
	for _, g := range p.gauges {
		for i := range p.notices {
			switch n := &p.notices[i]; n.kind {
			case started:
				g.noteSent(n.request.Sent, n.horizon)
			case ended:
				g.note(&n.request, n.n, n.sent)
			case forgotten:
				g.forget(n.request.Sent)
			}
		}
	}
	p.notices = p.notices[:0]
}
