package flow

import (
	"cmp"
	"slices"
	"text/template/parse"

	"github.com/driftgate/driftgate/internal/source/coverage"
)

const (
	maxCallDepth = 16
	// maxUnrolled is the longest literal list whose items a range follows one by one.
	maxUnrolled = 24
)

// walker runs templates on expressions in place of values, through both sides of each condition.
type walker struct {
	*Analysis
	setting  Setting
	bodies   map[string]body
	defaults *State
	// root is the file being rendered, and calls are the bodies on the way from it.
	root    *coverage.Template
	calls   []*parse.Tree
	fuel    int
	visited map[visit]bool
}

type visit struct {
	tree  *parse.Tree
	aside bool
}

func (w *walker) note(block coverage.Block, when Route) {
	if w.root.Aside && w.root.Trees != nil {
		w.Aside[block] = true
	} else {
		w.Routes[block] = append(w.Routes[block], when)
	}
}

// run returns the output of a body.
func (w *walker) run(b body, dot *Expr, when Route, callers []Site) *Expr {
	if b.tree == nil {
		return unknown
	}
	if slices.Contains(w.calls, b.tree) {
		return unknown // The outer call has noted its blocks.
	}
	// Past a limit only new bodies are followed, so that each block still gets a route.
	first := visit{b.tree, w.root.Aside}
	if w.visited[first] && (w.fuel < 0 || len(w.calls) >= maxCallDepth) {
		return unknown
	}
	w.visited[first] = true
	w.calls = append(w.calls, b.tree)
	defer func() { w.calls = w.calls[:len(w.calls)-1] }()
	at := position{template: b.template, dot: dot, when: when, callers: callers}
	at.declare("$", dot)
	return w.list(at, b.tree.Root)
}

func (w *walker) list(at position, list *parse.ListNode) *Expr {
	if list == nil {
		return nothing
	}
	return w.nodes(at, list.Pos, list.Nodes)
}

// nodes returns the output of nodes that start a block at start.
func (w *walker) nodes(at position, start parse.Pos, nodes []parse.Node) *Expr {
	if block, isBlock := at.template.BlockAt(start); isBlock {
		w.note(block, at.when)
		at.block = block
		for _, caller := range at.callers {
			w.Included[Inclusion{caller.Block, block}] = true
		}
	}
	output := call(fnOutput)
	for i, node := range nodes {
		w.fuel--
		jumps := at.loop.count()
		output.args = append(output.args, w.node(&at, node))
		if at.loop.count() > jumps && i+1 < len(nodes) {
			goesOn := Not(call("or", at.loop.jumps[jumps:]...))
			rest := w.nodes(at.given(goesOn), nodes[i+1].Position(), nodes[i+1:])
			output.args = append(output.args, choice(goesOn, rest, nothing))
			break
		}
	}
	return output
}

func (l *loop) count() int {
	if l == nil {
		return 0
	}
	return len(l.jumps)
}

func (w *walker) node(at *position, node parse.Node) *Expr {
	line := coverage.Line{File: at.template.File, Number: at.template.LineAt(node.Position())}
	at.site = Site{line, at.block}
	printed := func(value *Expr) *Expr {
		return &Expr{fn: fnAction, args: []*Expr{value}, line: line}
	}
	switch node := node.(type) {
	case *parse.TextNode:
		return literal(string(node.Text))
	case *parse.ActionNode:
		value := w.declaring(at, node.Pipe)
		if len(node.Pipe.Decl) == 0 {
			return printed(value)
		}
	case *parse.TemplateNode:
		return printed(w.run(w.bodies[node.Name], w.pipe(*at, node.Pipe), at.when, at.sites()))
	case *parse.IfNode:
		return w.branch(*at, &node.BranchNode)
	case *parse.WithNode:
		return w.branch(*at, &node.BranchNode)
	case *parse.RangeNode:
		return w.loop(*at, node)
	case *parse.BreakNode, *parse.ContinueNode:
		if at.loop != nil {
			at.loop.jumps = append(at.loop.jumps, call("and", at.when[at.loop.depth:]...))
		}
	}
	return nothing
}

// declaring evaluates a pipeline, and gives its value to the variable before it.
func (w *walker) declaring(at *position, pipe *parse.PipeNode) *Expr {
	value := w.pipe(*at, pipe)
	for _, declared := range pipe.Decl {
		if pipe.IsAssign {
			at.assign(declared.Ident[0], value)
		} else {
			at.declare(declared.Ident[0], value)
		}
	}
	return value
}

func (w *walker) branch(at position, node *parse.BranchNode) *Expr {
	first := len(w.Uses)
	condition := w.declaring(&at, node.Pipe)
	for i := first; i < len(w.Uses); i++ {
		w.Uses[i].condition = cmp.Or(w.Uses[i].condition, condition)
	}
	w.test(at, condition)
	then := at.given(condition)
	if node.NodeType == parse.NodeWith {
		then.dot = condition
	}
	return choice(condition, w.list(then, node.List), w.list(at.given(Not(condition)), node.ElseList))
}

func (w *walker) loop(at position, node *parse.RangeNode) *Expr {
	collection := w.pipe(at, node.Pipe)
	w.use(at, collection, Ranged, nil)
	output := call(fnOutput)
	for _, entry := range entriesOf(collection) {
		inside := at.given(collection)
		inside.dot, inside.loop = entry[1], &loop{depth: len(inside.when)}
		for i, declared := range node.Pipe.Decl {
			inside.declare(declared.Ident[0], entry[i+2-len(node.Pipe.Decl)])
		}
		output.args = append(output.args, w.list(inside, node.List))
		if w.fuel < 0 {
			output.args = append(output.args, unknown)
			break
		}
	}
	return choice(collection, output, w.list(at.given(Not(collection)), node.ElseList))
}

// entriesOf returns the keys and values of a list or dict that the template spells out, and of any other collection its first.
func entriesOf(collection *Expr) [][2]*Expr {
	var entries [][2]*Expr
	for i, arg := range collection.args {
		if collection.fn == "list" {
			entries = append(entries, [2]*Expr{literal(i), arg})
		} else if collection.fn == "dict" && i%2 == 1 {
			entries = append(entries, [2]*Expr{collection.args[i-1], arg})
		}
	}
	if fixed, known := new(State).eval(collection); known && len(entries) == 0 {
		items, _ := fixed.([]any)
		for i, item := range items {
			entries = append(entries, [2]*Expr{literal(i), literal(item)})
		}
	}
	if len(entries) == 0 || len(entries) > maxUnrolled {
		return [][2]*Expr{{index(collection, literal(EachKey)), index(collection, literal(Each))}}
	}
	return entries
}
