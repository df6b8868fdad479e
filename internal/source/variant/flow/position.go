package flow

import (
	"slices"

	"github.com/driftgate/driftgate/internal/source/coverage"
)

// position is what the walker knows at one node.
type position struct {
	template  *coverage.Template
	dot       *Expr
	variables []*variable
	when      Route
	loop      *loop
	block     coverage.Block
	// callers are the includes on the way here, and site is the action in hand.
	callers []Site
	site    Site
}

type variable struct {
	name  string
	value *Expr
	// depth is the number of conditions around its declaration.
	depth int
}

type loop struct {
	depth int
	// jumps are the conditions of each break and continue so far.
	jumps []*Expr
}

func (p position) given(condition *Expr) position {
	p.when = append(slices.Clip(p.when), condition)
	return p
}

func (p position) sites() []Site { return append(slices.Clip(p.callers), p.site) }

func (p *position) declare(name string, value *Expr) {
	p.variables = append(slices.Clip(p.variables), &variable{name, value, len(p.when)})
}

func (p position) lookup(name string) *variable {
	for _, v := range slices.Backward(p.variables) {
		if v.name == name {
			return v
		}
	}
	return &variable{value: unknown, depth: len(p.when)}
}

func (p position) assign(name string, value *Expr) {
	v := p.lookup(name)
	if since := p.when[v.depth:]; len(since) > 0 {
		value = choice(call("and", since...), value, v.value)
	}
	v.value = value
}
