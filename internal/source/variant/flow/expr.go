// Package flow follows a chart's values through its templates without rendering them: under which conditions each
// block runs, where each value is used, and which values would make a condition hold. All of it is an estimate,
// which a render has to confirm.
package flow

import (
	"slices"
	"strings"

	"github.com/driftgate/driftgate/internal/source/coverage"
)

// Expr is what a pipeline or a whole template yields, in terms of the chart's values. It never changes once made.
type Expr struct {
	// fn is a template function, or one of the names below.
	fn   string
	args []*Expr
	// value belongs to a literal, path and isScope to a reference, and line to an action.
	value   any
	path    Path
	isScope bool
	line    coverage.Line
}

// No template function can have these names.
const (
	fnLiteral   = "<literal>"
	fnReference = "<reference>"
	fnUnknown   = "<unknown>"
	// fnContext is the dot at the top of a template. Its arguments are those of a dict.
	fnContext = "<context>"
	// fnOutput is the text of its arguments, and fnAction that of one {{ ... }}.
	fnOutput = "<output>"
	fnAction = "<action>"
	// fnHasAPI takes the cluster's API versions and the one that is asked for.
	fnHasAPI = "<has API>"
)

var (
	unknown = &Expr{fn: fnUnknown}
	nothing = literal("")
)

func literal(value any) *Expr             { return &Expr{fn: fnLiteral, value: value} }
func call(fn string, args ...*Expr) *Expr { return &Expr{fn: fn, args: args} }

// Value is the value at a path. As a condition, it holds if that is not empty.
func Value(path Path) *Expr { return &Expr{fn: fnReference, path: path} }

// Not negates a condition.
func Not(condition *Expr) *Expr { return call("not", condition) }

// conjuncts returns the arguments of an "and", and any other condition by itself.
func (e *Expr) conjuncts() []*Expr {
	if e.fn == "and" {
		return e.args
	}
	return []*Expr{e}
}

// choice is one of two values. Sprig's ternary, if, with, range, default and coalesce all become this.
func choice(condition, then, otherwise *Expr) *Expr {
	return call("ternary", then, otherwise, condition)
}

// apply calls a function, in terms of fewer functions where it can.
func apply(fn string, args []*Expr) *Expr {
	fn = plainName(fn)
	last := len(args) - 1
	switch {
	case fn == "empty" && len(args) == 1:
		return Not(args[0])
	case fn == "ne":
		return Not(call("eq", args...))
	case fn == "all":
		return call("and", args...)
	case fn == "any":
		return call("or", args...)
	case fn == "default" && len(args) == 2:
		return choice(args[1], args[1], args[0])
	case fn == "coalesce" && len(args) > 0:
		return choice(args[0], args[0], apply(fn, args[1:]))
	case fn == "coalesce":
		return literal(nil)
	case fn == "deepCopy" && len(args) == 1:
		return args[0]
	case fn == "first" && len(args) == 1:
		return index(args[0], literal(Each))
	case (fn == "index" || fn == "get") && len(args) > 0:
		return index(args[0], args[1:]...)
	case fn == "dig" && len(args) > 2:
		found := index(args[last], args[:last-1]...)
		return choice(call("kindIs", literal("invalid"), found), args[last-1], found)
	case (fn == "fromYaml" || fn == "fromYamlArray" || fn == "fromJson") && len(args) == 1:
		return decoded(fn, args[0])
	case fn == "tuple":
		return call("list", args...)
	}
	if wanted, isChecked := arity[fn]; isChecked && len(args) != wanted {
		return unknown
	}
	return call(fn, args...)
}

// plainName turns mustAppend into append. They differ only in how they fail.
func plainName(fn string) string {
	if rest, isMust := strings.CutPrefix(fn, "must"); isMust && rest != "" {
		return strings.ToLower(rest[:1]) + rest[1:]
	}
	return fn
}

// decoded sees through the way in which a helper returns a map: toYaml in it, and fromYaml after it.
func decoded(fn string, e *Expr) *Expr {
	inner := e
	for inner.fn == fnOutput || inner.fn == fnAction {
		printed := slices.DeleteFunc(slices.Clone(inner.args), isSilent)
		if len(printed) != 1 {
			break
		}
		inner = printed[0]
	}
	if inner.fn == "indent" || inner.fn == "nindent" {
		inner = inner.args[1]
	}
	if encodes[inner.fn] && len(inner.args) == 1 {
		return inner.args[0]
	}
	return call(fn, e)
}

// isSilent reports whether a part of a template's output is never more than space.
func isSilent(e *Expr) bool {
	switch e.fn {
	case fnLiteral:
		return strings.TrimSpace(text(e.value)) == ""
	case "ternary":
		return isSilent(e.args[0]) && isSilent(e.args[1])
	}
	return e.fn == fnOutput && !slices.ContainsFunc(e.args, func(arg *Expr) bool { return !isSilent(arg) })
}

// arity has the functions whose arguments this package takes by position.
var arity = map[string]int{
	"not": 1, "ternary": 3, "set": 3, "append": 2, "prepend": 2, "required": 2, "indent": 2, "nindent": 2, "tpl": 2,
	"hasKey": 2, "kindIs": 2, "typeIs": 2, "len": 1, "toYaml": 1, "fromYaml": 1, "fromYamlArray": 1, "toJson": 1, "fromJson": 1,
	"lt": 2, "le": 2, "gt": 2, "ge": 2, "index": 2, "has": 2, "semverCompare": 2,
}

// index takes fields or items, one key after the other.
func index(of *Expr, keys ...*Expr) *Expr {
	for _, key := range keys {
		of = indexOnce(of, key)
	}
	return of
}

func indexOnce(of, key *Expr) *Expr {
	folded, known := new(State).eval(key)
	name, isText := folded.(string)
	if folded == 0 {
		name, isText = Each, true
	}
	switch {
	case !known || !isText:
		return call("index", of, key)
	case of.fn == fnReference && of.isScope && name == "global":
		return Value(Path{name})
	case of.fn == fnReference:
		return Value(of.path.Child(name))
	case of.fn == "dict" || of.fn == fnContext:
		for pair := range slices.Chunk(of.args, 2) {
			if len(pair) == 2 && pair[0].value == name {
				return pair[1]
			}
		}
		if of.fn == fnContext {
			return unknown // Some template may have added it with set.
		}
	}
	return call("index", of, literal(name))
}
