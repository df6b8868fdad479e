package flow

import (
	"regexp"
	"strconv"
	"strings"
)

var (
	mark     = regexp.MustCompile("\x00([0-9]+)\x00")
	yamlLine = regexp.MustCompile(`^( *)((?:- +|-$)*)(?:([^\s#{\[][^\s]*?) ?:(?: +|$))?(.*)$`)
)

// level is a key or an item that holds the lines below it.
type level struct {
	indent int
	key    string
	isItem bool
	// isText says that the lines below it are one string.
	isText      bool
	hasIndented bool
}

// locate reads the skeleton as YAML, by its indents alone, and gives each use its place.
func (s *skeleton) locate() {
	var levels []level
	var object Place
	for line := range strings.SplitSeq(string(s.text), "\n") {
		line = strings.TrimRight(line, " \t\r")
		if strings.HasPrefix(line, "---") {
			levels, object = nil, Place{}
			continue
		}
		parts := yamlLine.FindStringSubmatch(line)
		if parts == nil || line == "" || strings.HasPrefix(strings.TrimSpace(line), "#") {
			continue
		}
		indent, dashes, key, value := len(parts[1]), parts[2], strings.Trim(parts[3], `"'`), parts[4]
		levels = holders(levels, indent, dashes != "" || key == "")
		if len(levels) > 0 && levels[len(levels)-1].isText {
			s.settle(line, object, levels, Place{Partial: strings.TrimSpace(mark.ReplaceAllString(line, "")) != ""})
			continue
		}
		for range strings.Count(dashes, "-") {
			levels = append(levels, level{indent: indent, key: Each, isItem: true})
		}
		if key != "" {
			s.settle(key, object, levels, Place{IsKey: true, Partial: mark.ReplaceAllString(key, "") != ""})
			if mark.MatchString(key) {
				key = Each
			}
			levels = append(levels, level{indent: indent + len(dashes), key: key})
		}
		if len(levels) == 1 && key == "kind" {
			object.Kind = value
		} else if len(levels) == 1 && key == "apiVersion" {
			object.APIVersion = value
		}
		around, _, _ := strings.Cut(mark.ReplaceAllString(value, ""), " #")
		s.settle(value, object, levels, Place{Partial: strings.Trim(around, ` "'`) != "", Quoted: strings.ContainsAny(around, `"'`)})
		if len(levels) > 0 && (key != "" || dashes != "") && value != "" {
			// What has a value holds nothing more, unless that value opens a block of text.
			levels[len(levels)-1].isText = value[0] == '|' || value[0] == '>'
			if !levels[len(levels)-1].isText {
				levels = levels[:len(levels)-1]
			}
		}
	}
}

// holders returns the levels that hold a line. A list may have the indent of its key.
func holders(levels []level, indent int, mayBeList bool) []level {
	for ; len(levels) > 0; levels = levels[:len(levels)-1] {
		last := &levels[len(levels)-1]
		if last.indent < indent {
			last.hasIndented = true
			break
		}
		if last.indent == indent && mayBeList && !last.isItem && !last.isText && !last.hasIndented {
			break
		}
	}
	return levels
}

// settle places the values that are marked in a piece of a line.
func (s *skeleton) settle(piece string, object Place, levels []level, form Place) {
	if !strings.Contains(piece, "\x00") {
		return
	}
	for _, match := range mark.FindAllStringSubmatch(piece, -1) {
		i, err := strconv.Atoi(match[1])
		if err != nil || i >= len(s.uses) {
			continue // The template's own text looks like a mark.
		}
		place := &s.uses[i].Place
		place.APIVersion, place.Kind, place.Keys = object.APIVersion, object.Kind, nil
		for _, l := range levels {
			place.Keys = append(place.Keys, l.key)
		}
		place.IsKey, place.Partial, place.Quoted = form.IsKey, place.Partial || form.Partial, place.Quoted || form.Quoted
	}
}
