package flow

import (
	"fmt"
	"maps"
	"regexp"
	"slices"
	"strings"

	"sigs.k8s.io/yaml"
)

const (
	maxMoves     = 48
	stepsPerMove = 20
)

var compares = names("eq lt le gt ge has contains hasPrefix hasSuffix deepEqual regexMatch")

// moves returns the states that differ from state in one thing that the condition mentions.
func (s *solver) moves(state *State, condition *Expr) []*State {
	m := &mover{state: state, samples: s.samples, seen: map[*Expr]bool{}}
	m.visit(condition)
	s.work.add(len(m.seen) + stepsPerMove*len(m.moved))
	return m.moved
}

type mover struct {
	state   *State
	samples Samples
	seen    map[*Expr]bool
	moved   []*State
}

func (m *mover) offer(path Path, values ...any) {
	for _, value := range values {
		isNew := !m.state.tried(path, value) && !slices.ContainsFunc(m.moved, func(other *State) bool { return other.Size() > 0 && other.tried(path, value) })
		if isNew && len(path) > 0 && len(m.moved) < maxMoves {
			m.moved = append(m.moved, m.state.With(path, value))
		}
	}
}

func (m *mover) visit(e *Expr) {
	if m.seen[e] || len(m.moved) == maxMoves {
		return
	}
	m.seen[e] = true
	args := e.args
	switch {
	case e.fn == fnReference || e.fn == "index":
		for _, path := range m.sources(e) {
			m.offer(path, m.samples.For(path)...)
			m.offer(path, emptied(path.In(m.state.Values)))
		}
		return
	case e.fn == fnContext:
		return
	case e.fn == fnHasAPI:
		if asked, known := m.state.eval(args[1]); known && !slices.Contains(m.state.APIVersions, text(asked)) && !builtIn.MatchString(text(asked)) {
			m.moved = append(m.moved, m.state.Serving(text(asked)))
		}
	case e.fn == "ternary":
		if taken := m.state.taken(e); taken != nil {
			args = []*Expr{taken, args[2]}
		}
	case e.fn == "hasKey":
		for _, path := range m.sources(call("index", args...)) {
			m.offer(path, m.samples.For(path)...)
			m.offer(path, nil)
		}
	case e.fn == "kindIs" || e.fn == "typeIs":
		for _, path := range m.sources(args[1]) {
			m.offer(path, reshaped(m.samples.For(path))...)
		}
	case e.fn == "semverCompare":
		for _, path := range m.sources(args[1]) {
			m.offer(path, version.FindString(text(args[0].value)+" 1.0.0"), "99.0.0", "0.0.1")
		}
	case compares[e.fn]:
		m.compare(e)
	}
	for _, arg := range args {
		m.visit(arg)
	}
}

var (
	// builtIn matches the API groups that no CRD can add to a cluster.
	builtIn = regexp.MustCompile(`^([^./]*|(admissionregistration|apiextensions|apiregistration|certificates|coordination|discovery|events|` +
		`flowcontrol\.apiserver|networking|node|rbac\.authorization|resource|scheduling|storage)\.k8s\.io)(/|$)`)
	version = regexp.MustCompile(`\d+\.\d+\.\d+`)
)

// sources are those of e, with a key that depends on the values as it is now.
func (m *mover) sources(e *Expr) []Path {
	if e.fn != fnReference {
		m.state.Work.add(maxSourceSteps / 10)
	}
	if e.fn == "index" {
		if key, _ := m.state.eval(e.args[1]); key != nil {
			return index(e.args[0], literal(key)).sources()
		}
	}
	return e.sources()
}

// compare offers to each side of a comparison what the other sides are.
func (m *mover) compare(e *Expr) {
	for i, arg := range e.args {
		for j, other := range e.args {
			value, known := m.state.eval(other)
			if i == j || !known || roomAfter(value, maxMoves) < 0 {
				continue
			}
			if arg.fn == "len" {
				m.lengthen(arg.args[0], value)
			}
			for _, path := range m.sources(arg) {
				m.offer(path, matching(e.fn, i, value, path.In(m.state.Values))...)
			}
			if e.fn == "has" && i == 1 {
				// The list may have been built in a range.
				for _, path := range m.sources(index(arg, literal(Each))) {
					m.offer(path, value)
				}
			}
		}
	}
}

// matching returns values for argument i of fn that settle it one way or the other, given another argument.
func matching(fn string, i int, other, current any) []any {
	items, isList := other.([]any)
	amount, isNumber := number(other)
	_, isFloat := other.(float64)
	_, wasBool := current.(bool)
	switch {
	case fn == "has" && i == 1:
		had, _ := current.([]any)
		return []any{append(slices.Clip(had), other)}
	case fn == "has" && isList:
		return items
	case isFloat:
		return []any{amount, amount + 1, amount - 1}
	case isNumber:
		// Templates compare an integer with an integer only, which is what --set gives.
		return []any{int64(amount), int64(amount) + 1, int64(amount) - 1}
	case wasBool && (other == "true" || other == "false"):
		return []any{other == "true"}
	case fn == "regexMatch":
		return []any{strings.Trim(text(other), "^$")}
	}
	return []any{other}
}

// lengthen offers a list or a map with one entry more than count.
func (m *mover) lengthen(collection *Expr, count any) {
	wanted, _ := number(count)
	if wanted < 1 || wanted > maxUnrolled {
		return
	}
	for _, path := range m.sources(collection) {
		for _, sample := range m.samples.For(path) {
			for n := range int(wanted) {
				sample = grown(sample, n+2)
				m.offer(path, sample)
			}
		}
	}
}

// grown adds a copy of the first entry, under another name.
func grown(collection any, n int) any {
	switch collection := collection.(type) {
	case map[string]any:
		more := maps.Clone(collection)
		more[fmt.Sprint(firstKey(collection), n)] = collection[firstKey(collection)]
		return more
	case []any:
		item := stepInto(collection, Each)
		if name, isText := item.(string); isText {
			item = fmt.Sprint(name, n)
		} else if name, isNamed := stepInto(item, "name").(string); isNamed {
			item = Path{"name"}.Put(item, fmt.Sprint(name, n))
		}
		return append(slices.Clip(collection), item)
	}
	return collection
}

// reshaped returns the samples, and then a value of each other type that a chart may tell apart.
func reshaped(samples []any) []any {
	shapes := slices.Clone(samples)
	for _, sample := range samples {
		if encoded, err := yaml.Marshal(sample); err == nil {
			shapes = append(shapes, strings.TrimSpace(string(encoded)), []any{sample})
		}
	}
	return append(shapes, map[string]any{"sample": "sample"}, true, 1.0, int64(1), nil)
}

// emptied is the empty value of the same type. A map that has defaults can only be removed.
func emptied(value any) any {
	switch value.(type) {
	case bool:
		return false
	case string:
		return ""
	case []any:
		return []any{}
	case float64, int64:
		return int64(0)
	}
	return nil
}
