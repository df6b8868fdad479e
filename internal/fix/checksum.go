package fix

import (
	"encoding/json"
	"fmt"
	"reflect"
	"regexp"
	"slices"
	"strings"
	"text/template/parse"

	"k8s.io/apimachinery/pkg/util/yaml"

	"github.com/driftgate/driftgate/internal/object"
	"github.com/driftgate/driftgate/internal/source/coverage"
)

// checksumGoal leaves objects' metadata, and so their labels, out of a checksum over them.
type checksumGoal struct{ podField }

func (g checksumGoal) summary() string {
	name := g.key()
	if name == "value" {
		name = g.path[len(g.path)-2].Key // An environment variable.
	}
	return "Leaves labels and other metadata out of " + name + "."
}

// allows demands that the new checksum covers all that the old one did, but for metadata: a changed value must still restart the pods.
func (g checksumGoal) allows(d difference) bool {
	before, wasHash := d.before.inputOf(d.Old)
	after, isHash := d.after.inputOf(d.New)
	return d.Path.Last() == g.key() && wasHash && isHash && covers(after, before)
}

// covers reports whether a text, which is a map or a list of maps, has the contents of some manifests.
func covers(text, manifests string) bool {
	objects, err := object.Parse(manifests, "")
	if err != nil {
		return false
	}
	var parsed any
	if err := yaml.Unmarshal([]byte(text), &parsed); err != nil {
		return false
	}
	kept, isList := parsed.([]any)
	if !isList {
		kept = []any{parsed}
	}
	for _, obj := range objects {
		for key, content := range obj.Object {
			has := func(item any) bool { return alike(asMap(item)[key], content) }
			if key != "apiVersion" && key != "kind" && key != "metadata" && !slices.ContainsFunc(kept, has) {
				return false
			}
		}
	}
	return true
}

// alike ignores a text's last line break, which a block at the very end of a template gets only when Helm joins the manifests.
func alike(a, b any) bool {
	textA, errA := json.Marshal(a)
	textB, errB := json.Marshal(b)
	trim := strings.NewReplacer(`\n"`, `"`)
	return errA == nil && errB == nil && trim.Replace(string(textA)) == trim.Replace(string(textB))
}

func asMap(value any) map[string]any {
	fields, _ := value.(map[string]any)
	return fields
}

func (g checksumGoal) reached(now, next rendering) bool {
	return g.in(now) != nil && reflect.DeepEqual(g.in(now), g.in(next))
}

// candidates start with the hash on the field's own line.
func (g checksumGoal) candidates(s scope) []candidate {
	var near, far []candidate
	for _, b := range s.bodies() {
		walk(b.tree.Root, nil, func(node parse.Node, _ []enclosure) {
			action, isAction := node.(*parse.ActionNode)
			if !isAction {
				return
			}
			for _, h := range hashesIn(b.source, action, action.Pipe) {
				if strings.Contains(b.outlineOf(b.lineAt(h.action.Start)), g.key()) {
					near = append(near, h.rewrites(s)...)
				} else {
					far = append(far, h.rewrites(s)...)
				}
			}
		})
	}
	return append(near, far...)
}

// hashing is a pipeline that takes a hash.
type hashing struct {
	*source
	action coverage.Span
	// whole is the action's pipeline, and own the part that is input, function and rest.
	whole, own  string
	input, rest []*parse.CommandNode
	function    string
}

func hashesIn(s *source, action *parse.ActionNode, pipe *parse.PipeNode) []hashing {
	var found []hashing
	for i, command := range pipe.Cmds {
		if slices.Contains(hashFunctions, function(command)) {
			h := hashing{
				source: s, action: s.actionAt(action), whole: action.Pipe.String(), own: pipeline(pipe.Cmds),
				input: pipe.Cmds[:i], function: function(command), rest: pipe.Cmds[i+1:],
			}
			if len(command.Args) == 2 {
				h.input = commandsOf(command.Args[1])
			}
			if len(h.input) > 0 {
				found = append(found, h)
			}
		}
		for _, argument := range command.Args {
			if inner, isPipe := argument.(*parse.PipeNode); isPipe {
				found = append(found, hashesIn(s, action, inner)...)
			}
		}
	}
	return found
}

// taking returns the action with another way to make the hash.
func (h hashing) taking(hash string) string {
	if len(h.rest) > 0 {
		hash += " | " + pipeline(h.rest)
	}
	return h.rewrite(h.action, strings.Replace(h.whole, h.own, hash, 1))
}

var (
	wholeTemplate = regexp.MustCompile(`^include \(print \$?\.Template\.BasePath "(/[^"]+)"\) ([.$])$`)
	quoted        = regexp.MustCompile(`"[^"]*?([\w./-]+)"`)
	// severalObjects is a separator after an object, or one that a loop repeats.
	severalObjects = regexp.MustCompile(`(?ms)(^kind:|\brange\b).*^---`)
)

func (h hashing) rewrites(s scope) []candidate {
	var candidates []candidate
	input := pipeline(h.input)
	if !mayBeSeveral(s, input) {
		if match := wholeTemplate.FindStringSubmatch(input); match != nil {
			for _, helper := range checksumHelpers(s) {
				call := fmt.Sprintf(`include %q (dict "path" %q "context" %s)`, helper, match[1], match[2])
				candidates = append(candidates, h.replace(h.action, h.taking(call)))
			}
		}
		candidates = append(candidates, h.replace(h.action, h.taking(fmt.Sprintf(`omit (%s | fromYaml) "metadata" | toYaml | %s`, input, h.function))))
	}
	// fromYaml reads only the first document.
	line := h.lineAt(h.action.Start)
	margin := strings.Repeat(" ", indentOf(h.outlineOf(line)))
	gather := margin + "{{- $objects := list }}\n" +
		margin + `{{- range splitList "\n---" ` + operand(h.input) + " }}\n" +
		margin + `{{- $objects = append $objects (omit (fromYaml .) "metadata") }}` + "\n" +
		margin + "{{- end }}\n"
	lead := h.Text()[line.Start:h.action.Start]
	return append(candidates, h.replace(coverage.Span{Start: line.Start, End: h.action.End}, gather+lead+h.taking("toYaml $objects | "+h.function)))
}

// mayBeSeveral reports whether a template that the input names can make more than one object, with these values or others.
func mayBeSeveral(s scope, input string) bool {
	for _, define := range s.reachedFrom(input) {
		if severalObjects.MatchString(define.tree.Root.String()) {
			return true
		}
	}
	for _, match := range quoted.FindAllStringSubmatch(input, -1) {
		for name, file := range s.sources {
			if strings.HasSuffix(name, match[1]) && severalObjects.MatchString(file.Text()) {
				return true
			}
		}
	}
	return false
}

// checksumHelpers are the defines that hash a template, given its path and a context, as the one in Bitnami's library does.
func checksumHelpers(s scope) []string {
	return slices.DeleteFunc(s.defineNames(), func(name string) bool {
		text := s.defines[name].tree.Root.String()
		return !strings.Contains(text, "sha256sum") || !strings.Contains(text, ".path") || !strings.Contains(text, ".context")
	})
}
