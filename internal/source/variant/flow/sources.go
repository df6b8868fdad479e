package flow

import (
	"slices"
	"strings"
)

// maxSourceSteps bounds the search in expressions that many assignments have built up.
const maxSourceSteps = 500

// Functions whose result is their first, their last or any argument, with at most its form changed.
var (
	keepsFirst = names("toYaml toYamlPretty toJson toPrettyJson toRawJson fromYaml fromYamlArray fromJson fromJsonArray " +
		"tpl quote squote toString toStrings int int64 float64 atoi trim lower upper b64enc omit pick unset without uniq compact sortAlpha")
	keepsLast = names("indent nindent required trunc trimSuffix trimPrefix trimAll replace")
	keepsAny  = names("and or concat merge mergeOverwrite " + fnOutput + " " + fnAction)
)

func names(list string) map[string]bool {
	set := map[string]bool{}
	for name := range strings.FieldsSeq(list) {
		set[name] = true
	}
	return set
}

// kept returns the arguments that e may be a copy of.
func (e *Expr) kept() []*Expr {
	switch {
	case len(e.args) == 0:
		return nil
	case e.fn == "ternary":
		return e.args[:2]
	case keepsFirst[e.fn]:
		return e.args[:1]
	case keepsLast[e.fn]:
		return e.args[len(e.args)-1:]
	case keepsAny[e.fn]:
		return e.args
	}
	return nil
}

// sources returns the paths of the values that e may be a copy of.
func (e *Expr) sources() []Path {
	if e.fn == fnReference {
		return []Path{e.path}
	}
	search := sourceSearch{seen: map[sourceStep]bool{}}
	search.visit(e, nil)
	return search.found
}

type sourceStep struct {
	expr *Expr
	rest string
}

type sourceSearch struct {
	seen  map[sourceStep]bool
	found []Path
}

// visit looks for the sources of what lies at rest within e.
func (s *sourceSearch) visit(e *Expr, rest Path) {
	step := sourceStep{e, rest.ID()}
	if e.fn == fnLiteral || s.seen[step] || len(s.seen) > maxSourceSteps {
		return
	}
	s.seen[step] = true
	entry := func(key any, value *Expr) {
		if len(rest) > 0 && (rest[0] == Each || rest[0] == key) {
			s.visit(value, rest[1:])
		}
	}
	switch e.fn {
	case fnReference:
		path := e.path.Child(rest...)
		if !slices.ContainsFunc(s.found, func(other Path) bool { return slices.Equal(path, other) }) {
			s.found = append(s.found, path)
		}
	case "index":
		key, isText := e.args[1].value.(string)
		if !isText {
			key = Each
		}
		s.visit(e.args[0], Path{key}.Child(rest...))
	case "dict", fnContext:
		for i := 1; i < len(e.args); i += 2 {
			entry(e.args[i-1].value, e.args[i])
		}
	case "set":
		entry(e.args[1].value, e.args[2])
		s.visit(e.args[0], rest)
	case "list":
		for _, item := range e.args {
			entry(Each, item)
		}
	case "append", "prepend":
		entry(Each, e.args[1])
		s.visit(e.args[0], rest)
	default:
		for _, arg := range e.kept() {
			s.visit(arg, rest)
		}
	}
}

// Mentions returns the paths of the values that the conditions name.
func Mentions(conditions []*Expr) []Path {
	var paths []Path
	seen := map[*Expr]bool{}
	for queue := slices.Clone(conditions); len(queue) > 0; queue = queue[1:] {
		e := queue[0]
		if seen[e] {
			continue
		}
		seen[e], queue = true, append(queue, e.args...)
		if e.fn == fnReference {
			paths = append(paths, e.path)
		}
	}
	return paths
}
