package flow

import (
	"slices"
	"strings"
	"text/template/parse"
)

// mutating functions change their first argument.
var mutating = names("set merge mergeOverwrite")

// Functions that show the type of their last argument.
var (
	takesList   = names("join first last rest concat uniq sortAlpha compact has toStrings")
	takesMap    = names("keys values merge mergeOverwrite")
	takesNumber = names("int int64 float64")
)

func (w *walker) pipe(at position, pipe *parse.PipeNode) *Expr {
	if pipe == nil {
		return literal(nil)
	}
	var piped []*Expr
	for _, command := range pipe.Cmds {
		var args []*Expr
		for _, arg := range command.Args[1:] {
			args = append(args, w.operand(at, arg))
		}
		piped = []*Expr{w.command(at, command, append(args, piped...))}
	}
	return piped[0]
}

func (w *walker) command(at position, command *parse.CommandNode, args []*Expr) *Expr {
	function, isFunction := command.Args[0].(*parse.IdentifierNode)
	switch {
	case isFunction:
		return w.function(at, command, plainName(function.Ident), args)
	case len(args) == 0:
		return w.operand(at, command.Args[0])
	case len(args) == 1 && strings.HasSuffix(command.Args[0].String(), ".APIVersions.Has"):
		return call(fnHasAPI, literal([]string(w.setting.Capabilities.APIVersions)), args[0])
	}
	return unknown // Another method, such as .Files.Get.
}

func (w *walker) function(at position, command *parse.CommandNode, fn string, args []*Expr) *Expr {
	if len(args) == 0 {
		return apply(fn, nil)
	}
	last := args[len(args)-1]
	result := apply(fn, args)
	switch {
	case fn == "include" && len(args) == 2:
		name, _ := w.defaults.eval(args[0])
		if _, isFixed := new(State).eval(args[0]); !isFixed && !strings.Contains(command.String(), ".BasePath") {
			w.Incomplete = true
		}
		return w.run(w.bodies[text(name)], last, at.when, at.sites())
	case fn == "required" || fn == "fail":
		block, _ := at.template.BlockAt(command.Pos)
		stop := Stop{Block: block, When: at.when}
		// A required of something that no value can fill is the old way to say fail.
		value, isFixed := new(State).eval(last)
		if fn == "required" && (!isFixed || !Blank(value)) {
			stop.Needs = last
		}
		w.Stops = append(w.Stops, stop)
	case fn == "index" || fn == "get" || fn == "dig":
		w.use(at, result, Read, nil)
	case fn == "hasKey" && len(args) == 2:
		w.use(at, args[0], AsMap, nil)
		w.use(at, index(args[0], args[1]), Tested, nil)
	case (fn == "eq" || fn == "ne") && len(args) == 2:
		w.use(at, args[0], Compared, args[1].value)
		w.use(at, args[1], Compared, args[0].value)
	case takesList[fn]:
		w.use(at, last, AsList, nil)
	case takesMap[fn]:
		w.use(at, last, AsMap, nil)
	case takesNumber[fn]:
		w.use(at, last, AsNumber, nil)
	}
	if mutating[fn] && len(command.Args) > 1 {
		if changed, isVariable := command.Args[1].(*parse.VariableNode); isVariable && len(changed.Ident) == 1 {
			at.assign(changed.Ident[0], result)
		}
	}
	return result
}

func (w *walker) operand(at position, node parse.Node) *Expr {
	switch node := node.(type) {
	case *parse.DotNode:
		return at.dot
	case *parse.FieldNode:
		return w.fields(at, at.dot, node.Ident)
	case *parse.VariableNode:
		return w.fields(at, at.lookup(node.Ident[0]).value, node.Ident[1:])
	case *parse.ChainNode:
		return w.fields(at, w.operand(at, node.Node), node.Field)
	case *parse.PipeNode:
		return w.pipe(at, node)
	case *parse.IdentifierNode:
		return apply(node.Ident, nil)
	case *parse.StringNode:
		return literal(node.Text)
	case *parse.BoolNode:
		return literal(node.True)
	case *parse.NilNode:
		return literal(nil)
	case *parse.NumberNode:
		if node.IsInt && !strings.Contains(node.Text, ".") {
			return literal(int(node.Int64))
		}
		return literal(node.Float64)
	}
	return unknown
}

func (w *walker) fields(at position, of *Expr, fields []string) *Expr {
	for _, field := range fields {
		if field != "AsMap" || !of.isScope {
			of = index(of, literal(field))
		}
	}
	if len(fields) > 0 || len(of.path) > 0 {
		w.use(at, of, Read, nil)
	}
	return of
}

func (w *walker) test(at position, condition *Expr) {
	if condition.fn != "and" && condition.fn != "or" && condition.fn != "not" {
		w.use(at, condition, Tested, nil)
		return
	}
	for _, arg := range condition.args {
		// A variable can hold a condition that is built of itself many times over.
		w.fuel--
		if w.fuel > 0 {
			w.test(at, arg)
		}
	}
}

func (w *walker) use(at position, value *Expr, kind UseKind, other any) {
	if kind == Compared && other == nil {
		return
	}
	for _, path := range value.sources() {
		if len(path) > 0 && !slices.Contains(path[:len(path)-1], EachKey) {
			w.Uses = append(w.Uses, Use{Path: path, Value: value, Kind: kind, When: at.when, Template: w.root.File, Other: other, Sites: at.sites()})
		}
	}
}
