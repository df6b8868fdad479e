package values

import (
	"bytes"
	"errors"
	"fmt"
	"io"
	"regexp"
	"strconv"
	"strings"

	"go.yaml.in/yaml/v3"

	"github.com/driftgate/driftgate/internal/unit"
)

var (
	// ErrAliasBomb is YAML that would fill memory when it is decoded.
	ErrAliasBomb = fmt.Errorf("its YAML aliases expand to more than %d MiB or refer to themselves; use fewer nested aliases", maxSize>>20)

	anchorPattern = regexp.MustCompile(`&[\w-]+`)
	aliasPattern  = regexp.MustCompile(`\*[\w-]+`)
	// The scanner's messages are fixed text. Any other message may quote the input.
	scannerMessage = regexp.MustCompile(`^yaml: (?:line (\d+): )?((?:did not find|could not find|found |mapping (?:keys|values) are|block sequence entries|exceeded max depth).*)$`)
)

// CheckAliases refuses YAML whose aliases would fill memory when it is decoded.
func CheckAliases(data []byte) error {
	if !mayHaveAliases(data) {
		return nil
	}
	_, err := documents(data)
	return unit.Invalid(err)
}

// mayHaveAliases spares a large file without aliases a second parse.
func mayHaveAliases(data []byte) bool {
	if bytes.IndexByte(data, 0) >= 0 {
		return true // UTF-16, which the patterns cannot see into.
	}
	anchors := map[string]bool{}
	for _, anchor := range anchorPattern.FindAll(data, -1) {
		anchors[string(anchor[1:])] = true
	}
	for _, alias := range aliasPattern.FindAll(data, -1) {
		if anchors[string(alias[1:])] {
			return true
		}
	}
	return false
}

func checkMappings(data []byte) error {
	roots, err := documents(data)
	if err != nil {
		return err
	}
	for _, root := range roots {
		if root.Kind != yaml.MappingNode && root.Tag != "!!null" {
			return fmt.Errorf("line %d: the top level must be \"key: value\" pairs, not a list or plain text", root.Line)
		}
	}
	return nil
}

// documents parses without expanding aliases, and returns the root of each document.
func documents(data []byte) ([]*yaml.Node, error) {
	var roots []*yaml.Node
	decoder := yaml.NewDecoder(bytes.NewReader(data))
	sizes, total := expandedSizes{}, 0
	for {
		var document yaml.Node
		err := decoder.Decode(&document)
		if errors.Is(err, io.EOF) {
			return roots, nil
		}
		if err != nil {
			return nil, explain(err, data)
		}
		total += sizes.of(&document)
		if total > maxSize+len(data) {
			return nil, ErrAliasBomb
		}
		roots = append(roots, document.Content...)
	}
}

// expandedSizes remembers the size of each anchor, so that measuring is linear where expanding is not.
type expandedSizes map[*yaml.Node]int

func (s expandedSizes) of(node *yaml.Node) int {
	const endless = 1 << 29
	if node.Kind == yaml.AliasNode {
		if size, measured := s[node.Alias]; measured {
			return size
		}
		return endless // The alias is inside its own anchor.
	}
	size := len(node.Value) + 1
	for _, child := range node.Content {
		size = min(size+s.of(child), endless)
	}
	if node.Anchor != "" {
		s[node] = size
	}
	return size
}

// explain words a parser's error afresh, because the original may quote a secret.
func explain(err error, data []byte) error {
	message := err.Error()
	if start := strings.Index(message, "yaml: "); start >= 0 {
		message = message[start:]
	}
	if match := scannerMessage.FindStringSubmatch(message); match != nil {
		line, _ := strconv.Atoi(match[1])
		return syntaxError(max(line, 1), match[2], data)
	}
	switch {
	case strings.Contains(message, "unknown anchor"):
		return errors.New("an alias (*name) has no anchor (&name) before it in its document; quote a value that starts with *")
	case strings.Contains(message, "excessive aliasing"):
		return ErrAliasBomb
	case strings.Contains(message, "map key"):
		return errors.New("a key is a map, a list or null; quote a value that starts with {{")
	case strings.Contains(message, "map merge"):
		return errors.New("the merge key << needs a map, or a list of maps")
	case strings.Contains(message, "document separator"):
		return errors.New("text follows --- on the same line; move it to the next line")
	case strings.Contains(message, "UTF-"), strings.Contains(message, "control characters"), strings.Contains(message, "Unicode"):
		return errors.New("it is not UTF-8 text, or holds control characters; save it as UTF-8")
	}
	return errors.New("a value is not valid YAML or has no JSON form, such as .inf, .nan or text under a !!tag that it does not fit; quote it")
}

func syntaxError(line int, problem string, data []byte) error {
	lines := bytes.Split(data, []byte("\n"))
	// The parser may blame the line before the tab.
	for n := line; n <= min(line+1, len(lines)); n++ {
		if bytes.HasPrefix(bytes.TrimLeft(lines[n-1], " "), []byte("\t")) {
			return fmt.Errorf("line %d is indented with a tab, which YAML forbids; use spaces", n)
		}
	}
	return fmt.Errorf("invalid YAML near line %d: %s", line, problem)
}
