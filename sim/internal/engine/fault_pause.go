package engine

import "github.com/misim/misim/model"

func init() { kinds[model.PauseFault] = pause }

// pause lets instances take calls and make no progress.
func pause(*fault) behaviour {
	return behaviour{careful: true, onInstance: func(*instance) condition { return condition{paused: true, speed: 1} }}
}

// hold parks a call on a paused instance until it resumes.
func (at *instance) hold(c *call, next phase) {
	c.phase = next
	at.held.push(c, at.cpu.run.Now())
}

func (at *instance) resume() {
	r := at.cpu.run
	for at.held.size > 0 {
		c := at.held.first
		at.held.remove(c, r.Now())
		switch c.phase {
		case pausedSending:
			r.dispatchWithCare(c)
		case pausedCalling:
			r.advance(c)
		case pausedDelaying:
			c.phase = delaying
			c.wakeIn(0)
		case pausedFailing:
			r.abort(c, c.result)
		default: // an exchange with an attempt to send
			c.wakeIn(0)
		}
	}
}

// cureHangs spares the replacement of a process that a probe has found to hang. A paused node stays so.
func (at *instance) cureHangs() {
	for _, f := range at.faults {
		if f.Kind == model.PauseFault && !f.isOfSite() {
			at.seat.cured = append(at.seat.cured, f)
		}
	}
}
