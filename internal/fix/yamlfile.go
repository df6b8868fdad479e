package fix

import (
	"cmp"
	"encoding/json"
	"errors"
	"io"
	"slices"
	"strconv"
	"strings"

	"go.yaml.in/yaml/v3"
)

var errLayout = errors.New("its HelmRelease or Application is laid out in a way that cannot be edited")

// yamlFile adds to one document of a file as text. To encode the document anew would change its other lines too.
type yamlFile struct {
	text     string
	document int
}

func parseDocuments(text string) ([]*yaml.Node, error) {
	var documents []*yaml.Node
	for decoder := yaml.NewDecoder(strings.NewReader(text)); ; {
		var document yaml.Node
		err := decoder.Decode(&document)
		if errors.Is(err, io.EOF) {
			return documents, nil
		}
		if err != nil {
			return nil, err
		}
		documents = append(documents, document.Content...)
	}
}

func (f *yamlFile) root() (*yaml.Node, error) {
	documents, err := parseDocuments(f.text)
	// YAML counts these as line breaks too, so its line numbers would not be the file's.
	otherBreaks := strings.ContainsAny(strings.ReplaceAll(f.text, "\r\n", ""), "\r\u0085\u2028\u2029")
	if err != nil || otherBreaks || f.document >= len(documents) {
		return nil, errLayout // The parser's error may quote a value.
	}
	return documents[f.document], nil
}

// child takes a list's index as text. Its results are nil for what is not there, and key also for a list's item.
func child(node *yaml.Node, step string) (key, value *yaml.Node) {
	if node == nil {
		return nil, nil
	}
	for i, item := range node.Content {
		switch {
		case node.Kind == yaml.SequenceNode && strconv.Itoa(i) == step:
			return nil, item
		case node.Kind == yaml.MappingNode && i%2 == 0 && item.Value == step:
			return item, node.Content[i+1]
		}
	}
	return nil, nil
}

func nodeAt(node *yaml.Node, path ...string) *yaml.Node {
	for _, step := range path {
		_, node = child(node, step)
	}
	return node
}

func scalarAt(node *yaml.Node, path ...string) string {
	return cmp.Or(nodeAt(node, path...), &yaml.Node{}).Value
}

func indexesAt(node *yaml.Node, path ...string) []string {
	var indexes []string
	for i := range cmp.Or(nodeAt(node, path...), &yaml.Node{}).Content {
		indexes = append(indexes, strconv.Itoa(i))
	}
	return indexes
}

// appendTo adds an item to the list at a path, which need not be there.
func (f *yamlFile) appendTo(path []string, item any) error {
	root, err := f.root()
	if err != nil {
		return err
	}
	list := nodeAt(root, path...)
	switch {
	case list == nil || len(list.Content) == 0:
		return f.set(path, []any{item})
	case list.Kind != yaml.SequenceNode || list.Style == yaml.FlowStyle:
		return errLayout
	}
	return f.insertBlock(f.endOf(list), list.Column-1, []any{item})
}

// set gives a path a value. What is there already must be a scalar or be empty.
func (f *yamlFile) set(path []string, value any) error {
	node, err := f.root()
	if err != nil {
		return err
	}
	for i, step := range path {
		key, next := child(node, step)
		switch {
		case next == nil:
			return f.addEntries(node, nested(path[i:], value))
		case key != nil && next.Style == yaml.LiteralStyle && i < len(path)-1:
			return f.setInText(key, path[i+1:], value)
		case key != nil && len(next.Content) == 0:
			return f.replaceValue(node, key, next, nested(path[i+1:], value))
		}
		node = next
	}
	return errLayout
}

func nested(path []string, value any) any {
	for _, key := range slices.Backward(path) {
		value = map[string]any{key: value}
	}
	return value
}

func (f *yamlFile) lines() []string { return strings.SplitAfter(f.text, "\n") }

func (f *yamlFile) offsetOf(node *yaml.Node) int {
	lines := f.lines()
	return len(strings.Join(lines[:node.Line-1], "")) + len(string([]rune(lines[node.Line-1])[:node.Column-1]))
}

// endOf returns the number of a block's last line.
func (f *yamlFile) endOf(block *yaml.Node) int {
	last, column := block.Line, block.Column-1
	for i, line := range f.lines()[block.Line:] {
		content, indent := strings.TrimSpace(line), indentOf(line)
		isNext := block.Kind != yaml.SequenceNode || strings.HasPrefix(content+" ", "- ")
		switch {
		case content == "" || strings.HasPrefix(content, "#") && indent <= column:
		case indent < column || indent == column && !isNext || strings.HasPrefix(line, "---"):
			return last
		default:
			last = block.Line + i + 1
		}
	}
	return last
}

func (f *yamlFile) addEntries(mapping *yaml.Node, entries any) error {
	if mapping.Kind != yaml.MappingNode || mapping.Anchor != "" {
		return errLayout
	}
	if mapping.Style == yaml.FlowStyle {
		text, err := json.Marshal(entries)
		if err != nil {
			return err
		}
		at := f.offsetOf(mapping) + 1
		f.text = f.text[:at] + string(text[1:len(text)-1]) + ", " + f.text[at:]
		return nil
	}
	// Values go last by custom, and their lines may be secret.
	after := f.endOf(mapping)
	if values, _ := child(mapping, "values"); values != nil && values != mapping.Content[0] && values.HeadComment == "" {
		after = values.Line - 1
	}
	return f.insertBlock(after, mapping.Column-1, entries)
}

// insertBlock adds a value, in block style, after the line with this number.
func (f *yamlFile) insertBlock(after, indent int, value any) error {
	block, err := blockOf(value)
	if err != nil {
		return err
	}
	before := strings.Join(f.lines()[:after], "")
	rest, added := f.text[len(before):], indented(block, indent)
	if !strings.HasSuffix(before, "\n") {
		added = "\n" + added
	}
	f.text = before + withLineEnds(added, f.text) + rest
	return nil
}

// blockOf goes through JSON, whose names Flux's types have.
func blockOf(value any) (string, error) {
	data, err := json.Marshal(value)
	if err != nil {
		return "", err
	}
	var plain any
	if err := json.Unmarshal(data, &plain); err != nil {
		return "", err
	}
	var block strings.Builder
	encoder := yaml.NewEncoder(&block)
	encoder.SetIndent(2)
	err = errors.Join(encoder.Encode(plain), encoder.Close())
	return block.String(), err
}

func indented(text string, indent int) string {
	var all strings.Builder
	for line := range strings.Lines(text) {
		if strings.TrimSpace(line) != "" {
			all.WriteString(strings.Repeat(" ", indent))
		}
		all.WriteString(line)
	}
	return all.String()
}

// replaceValue is for an old value that is a scalar on one line, {} or [].
func (f *yamlFile) replaceValue(parent, key, old *yaml.Node, value any) error {
	if old.Kind == yaml.AliasNode || old.Line != key.Line {
		return errLayout
	}
	spelling := map[yaml.Kind]string{yaml.ScalarNode: old.Value, yaml.MappingNode: "{}", yaml.SequenceNode: "[]"}[old.Kind]
	quote := map[yaml.Style]string{yaml.SingleQuotedStyle: "'", yaml.DoubleQuotedStyle: `"`}[old.Style]
	start := f.offsetOf(old)
	rest, found := strings.CutPrefix(f.text[start:], quote+spelling+quote)
	if !found {
		return errLayout
	}
	lead := strings.TrimRight(f.text[:start], " ")
	text, err := json.Marshal(value)
	if err != nil {
		return err
	}
	if parent.Style == yaml.FlowStyle || text[0] != '{' && text[0] != '[' {
		f.text = lead + " " + string(text) + rest
		return nil
	}
	f.text = lead + rest
	return f.insertBlock(key.Line, key.Column+1, value)
}

// setInText sets a path in the YAML that a literal block holds, as an Application's values do.
func (f *yamlFile) setInText(key *yaml.Node, path []string, value any) error {
	lines := f.lines()
	end := key.Line
	for end < len(lines) && (strings.TrimSpace(lines[end]) == "" || indentOf(lines[end]) >= key.Column) {
		end++
	}
	inner := yamlFile{text: strings.Join(lines[key.Line:end], "")}
	if err := inner.set(path, value); err != nil {
		return err
	}
	f.text = strings.Join(lines[:key.Line], "") + inner.text + strings.Join(lines[end:], "")
	return nil
}
