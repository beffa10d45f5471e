package mongo

import "github.com/mcpolyglot/mcpolyglot/connectors"

// A turn is the planner's hold on its caller's share of the processors. Unlike Call.Compute, it can be given up for I/O.
type turn struct {
	processor connectors.Processor // may be nil
	held      bool
}

func (p *planner) takeTurn() {
	if p.turn.processor == nil {
		return
	}
	if err := p.turn.processor.Enter(); err != nil {
		p.fail(err)
		return
	}
	p.turn.held = true
}

func (p *planner) leaveTurn() {
	if p.turn.held {
		p.turn.held = false
		p.turn.processor.Leave()
	}
}

// ask runs what may wait for the server, so that a slow server keeps none of the caller's other calls from the processors.
func (p *planner) ask(question func()) {
	p.leaveTurn()
	question()
	p.takeTurn()
}
