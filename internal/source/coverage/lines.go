package coverage

import (
	"path"
	"regexp"
	"slices"
	"strings"
)

var (
	testHook  = regexp.MustCompile(`(?m)^\s*["']?helm\.sh/hook["']?:\s*["']?test(-success|-failure)?(,\s*test(-success|-failure)?)*["']?\s*(#.*)?$`)
	kindLine  = regexp.MustCompile(`(?m)^kind:`)
	separator = regexp.MustCompile(`(?m)^---`)
)

// setTestsAside marks a file that deploys nothing, and mutes the probes while it runs.
func (t *Template) setTestsAside() {
	tests := t.countTests()
	onlyTests := tests > 0 && tests >= len(kindLine.FindAllStringIndex(t.text, -1))
	t.Aside = !t.Partial() && (onlyTests || path.Base(t.File) == "NOTES.txt")
	if !t.Aside {
		return
	}
	unmute := "{{" + muteFunc + " -1}}"
	if strings.HasSuffix(t.text, "{") {
		unmute = " {{- " + muteFunc + " -1}}"
	}
	t.probed = "{{" + muteFunc + " 1}}" + t.probed + unmute
}

func (t *Template) countTests() int {
	if !strings.Contains(t.text, "helm.sh/hook") {
		return 0 // The pattern is slow on large files.
	}
	return len(testHook.FindAllStringIndex(t.text, -1))
}

// testDocuments returns the offsets at which each of Helm's tests starts and ends, in a file that has other objects too.
func (t *Template) testDocuments() [][2]int {
	if t.Partial() || t.countTests() == 0 {
		return nil
	}
	var documents [][2]int
	start := 0
	for _, next := range append(separator.FindAllStringIndex(t.text, -1), []int{len(t.text)}) {
		if testHook.MatchString(t.text[start:next[0]]) {
			documents = append(documents, [2]int{start, next[0]})
		}
		start = next[0]
	}
	return documents
}

func within(spans [][2]int, offset int) bool {
	return slices.ContainsFunc(spans, func(span [2]int) bool { return span[0] <= offset && offset < span[1] })
}

// lines returns the text's lines without their endings.
func (t *Template) lines() []string {
	lines := make([]string, 0, len(t.lineStarts))
	for line := range strings.Lines(t.text) {
		lines = append(lines, strings.TrimRight(line, "\r\n"))
	}
	return lines
}

// content returns the parts of a line that have an effect, cut to that line. Lines count from 0.
func (t *Template) content(line int) []part {
	start, end := t.lineStarts[line], len(t.text)
	if line+1 < len(t.lineStarts) {
		end = t.lineStarts[line+1]
	}
	isComment := strings.HasPrefix(strings.TrimSpace(t.text[start:end]), "#")
	var content []part
	for _, p := range t.parts[t.partAt(start):] {
		if p.start >= end {
			break
		}
		p.start, p.end = max(p.start, start), min(p.end, end)
		// An action in a YAML comment still runs.
		if p.needs != none && strings.TrimSpace(t.text[p.start:p.end]) != "" && (p.isAction || !isComment) {
			content = append(content, p)
		}
	}
	return content
}

// differing narrows a line's content to the parts that differ from the line that it replaces.
func differing(content []part, lineStart int, line, old string) []part {
	prefix, suffix := 0, 0
	for prefix < min(len(line), len(old)) && line[prefix] == old[prefix] {
		prefix++
	}
	for suffix < min(len(line), len(old))-prefix && line[len(line)-1-suffix] == old[len(old)-1-suffix] {
		suffix++
	}
	start, end := lineStart+prefix, lineStart+len(line)-suffix
	within := slices.DeleteFunc(slices.Clone(content), func(p part) bool { return p.end <= start || p.start >= end })
	if len(within) > 0 || len(content) == 0 {
		return within
	}
	// Only space differs, or something was taken out.
	if next := slices.IndexFunc(content, func(p part) bool { return p.end >= start }); next >= 0 {
		return content[next : next+1]
	}
	return content[len(content)-1:]
}

// defines returns the text of each define.
func (t *Template) defines() map[string]string {
	spans := map[string][2]int{}
	for _, p := range t.parts {
		span, seen := spans[p.define]
		if !seen {
			span[0] = p.start
		}
		spans[p.define] = [2]int{span[0], p.end}
	}
	delete(spans, "")
	texts := map[string]string{}
	for name, span := range spans {
		texts[name] = strings.ReplaceAll(t.text[span[0]:span[1]], "\r\n", "\n")
	}
	return texts
}
