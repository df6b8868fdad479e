// Package locate finds the line of a template that produces a field. Templates are not YAML until they
// are rendered, so it goes by keys and indentation, and stops at the deepest line that it is sure of.
package locate

import (
	"regexp"
	"slices"
	"strings"

	"github.com/driftgate/driftgate/internal/object"
)

// File is a template, or a file of partials.
type File struct {
	// Path is from the top chart's folder.
	Path string
	Text string
}

// Place is a line of a File.
type Place struct {
	File File
	// Line counts from 1.
	Line int
}

// block is a range of lines in a file.
type block struct {
	file     File
	lines    []string
	from, to int
}

var (
	kindLine = regexp.MustCompile(`^kind:\s*["']?(\w+)`)
	include  = regexp.MustCompile(`\b(?:include|template)\s+"([^"]+)"`)
	define   = regexp.MustCompile(`\{\{-?\s*define\s+"([^"]+)"`)
	// An action that writes a piece of YAML, unlike if, range and end.
	expansion = regexp.MustCompile(`\{\{.*\b(include|template|toYaml|tpl)\b`)
)

// visit is a search of one partial for the last steps of a path. Partials may include each other, so none is made twice.
type visit struct {
	partial string
	steps   int
}

// Field returns where a template, or a partial that it includes, sets a field of an object.
func Field(template File, partials []File, ref object.Ref, path object.Path) Place {
	document, kindAt := documentOf(template, ref)
	if place, steps := document.descend(path, partials, map[visit]bool{}); steps > 0 {
		return place
	}
	return document.at(kindAt)
}

// documentOf picks, among a template's documents of the kind, the one that mentions most of the name.
func documentOf(template File, ref object.Ref) (document block, kindAt int) {
	lines := strings.Split(template.Text, "\n")
	document = block{template, lines, 0, len(lines)}
	best, start := -1, 0
	for end := 0; end <= len(lines); end++ {
		if end < len(lines) && !strings.HasPrefix(lines[end], "---") {
			continue
		}
		candidate := block{template, lines, start, end}
		start = end + 1
		at := candidate.find(func(line string) bool {
			match := kindLine.FindStringSubmatch(line)
			return match != nil && match[1] == ref.Kind
		})
		score := candidate.nameScore(ref.Name)
		if at >= 0 && score > best {
			best, document, kindAt = score, candidate, at
		}
	}
	return document, kindAt
}

// nameScore is the length of the literal end of the document's name, if the object's name ends so.
func (b block) nameScore(name string) int {
	at := b.key("name")
	if at < 0 {
		return 0
	}
	_, value, _ := strings.Cut(b.lines[at], ":")
	literal := strings.Trim(value[strings.LastIndex(value, "}")+1:], " \"'\r")
	if !strings.HasSuffix(name, literal) {
		return 0
	}
	return len(literal) + 1
}

// descend follows the path as far as it can, and returns the place reached and the steps taken.
func (b block) descend(path object.Path, partials []File, visited map[visit]bool) (place Place, steps int) {
	for i, step := range path {
		at := b.key(step.Key)
		if step.Item {
			at = b.item(step.Key)
			if at < 0 {
				continue // The item's name is templated, or it has none.
			}
		}
		if at < 0 {
			if deeper, more := b.throughPartials(path[i:], partials, visited); more > 0 {
				return deeper, i + more
			}
			if at := b.find(expansion.MatchString); at >= 0 && steps > 0 {
				place = b.at(at)
			}
			return place, steps
		}
		place, steps, b = b.at(at), i+1, b.below(at, step.Item)
	}
	return place, steps
}

// throughPartials goes on in the partials that the block includes. For a single label or annotation it
// returns the include, since the partial is shared with objects where the same entry does no harm.
func (b block) throughPartials(path object.Path, partials []File, visited map[visit]bool) (Place, int) {
	for at := b.from; at < b.to; at++ {
		for _, match := range include.FindAllStringSubmatch(b.lines[at], -1) {
			here := visit{match[1], len(path)}
			if visited[here] {
				continue
			}
			visited[here] = true
			body, found := definition(match[1], partials)
			if !found {
				continue
			}
			if place, steps := body.descend(path, partials, visited); steps > 0 {
				if len(path) == 1 {
					place = b.at(at)
				}
				return place, steps
			}
		}
	}
	return Place{}, 0
}

func definition(name string, partials []File) (block, bool) {
	for _, file := range partials {
		if !strings.Contains(file.Text, `"`+name+`"`) {
			continue
		}
		lines := strings.Split(file.Text, "\n")
		body := block{file, lines, 0, len(lines)}
		at := body.find(func(line string) bool {
			match := define.FindStringSubmatch(line)
			return match != nil && match[1] == name
		})
		if at < 0 {
			continue
		}
		body.from = at + 1
		if next := body.find(define.MatchString); next >= 0 {
			body.to = next
		}
		return body, true
	}
	return block{}, false
}

func (b block) at(index int) Place { return Place{b.file, index + 1} }

func (b block) find(matches func(string) bool) int {
	if index := slices.IndexFunc(b.lines[b.from:b.to], matches); index >= 0 {
		return b.from + index
	}
	return -1
}

// key returns the least indented line that sets the key.
func (b block) key(key string) int {
	best := -1
	for at := b.from; at < b.to; at++ {
		name, _, isKey := strings.Cut(b.lines[at][column(b.lines[at]):], ":")
		if isKey && strings.Trim(name, `"'`) == key && (best < 0 || column(b.lines[at]) < column(b.lines[best])) {
			best = at
		}
	}
	return best
}

func (b block) item(key string) int {
	key, _, _ = strings.Cut(strings.TrimSuffix(strings.TrimSuffix(key, "/TCP"), "/UDP"), "#")
	key = regexp.QuoteMeta(strings.ToValidUTF8(key, "?"))
	return b.find(regexp.MustCompile(`\b(name|mountPath|port|containerPort):\s*["']?` + key + `["']?\s*([,}]|$)`).MatchString)
}

// below returns the lines that belong to a key, or the rest of a list item.
func (b block) below(at int, item bool) block {
	parent := column(b.lines[at])
	inner := block{b.file, b.lines, at + 1, at + 1}
	for ; inner.to < b.to; inner.to++ {
		line := b.lines[inner.to]
		text := strings.TrimSpace(line)
		if text == "" || strings.HasPrefix(text, "{{") || strings.HasPrefix(text, "#") {
			continue
		}
		indent := len(line) - len(strings.TrimLeft(line, " "))
		if indent < parent || !item && indent == parent && !strings.HasPrefix(text, "- ") {
			break
		}
	}
	return inner
}

// column is where a line's key starts, after any list dash.
func column(line string) int { return len(line) - len(strings.TrimLeft(line, " -")) }
