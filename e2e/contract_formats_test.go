package e2e

import (
	"encoding/json"
	"encoding/xml"
	"fmt"
	"maps"
	"slices"
	"testing"

	"github.com/santhosh-tekuri/jsonschema/v6"

	"github.com/driftgate/driftgate/internal/config"
)

// document is JSON with no Go type, since a type would drop the very keys that these tests look for.
type document = map[string]any

func parseDocument(t *testing.T, text string) document {
	t.Helper()
	var content document
	must(t, json.Unmarshal([]byte(text), &content))
	return content
}

// lost lists the values of old that now lacks. Objects and lists may have grown, and lists may have another order.
func lost(at string, old, now any) []string {
	var gone []string
	switch old := old.(type) {
	case document:
		object, _ := now.(document)
		for _, key := range slices.Sorted(maps.Keys(old)) {
			gone = append(gone, lost(at+"."+key, old[key], object[key])...)
		}
	case []any:
		list, _ := now.([]any)
		for i, item := range old {
			place := fmt.Sprintf("%s[%d]", at, i)
			nearest := lost(place, item, nil)
			for _, candidate := range list {
				if differences := lost(place, item, candidate); len(differences) < len(nearest) {
					nearest = differences
				}
			}
			gone = append(gone, nearest...)
		}
	default:
		if old != now {
			gone = append(gone, fmt.Sprintf("%s was %#v", at, old))
		}
	}
	return gone
}

func TestContractLostNoticesEachLoss(t *testing.T) {
	t.Parallel()
	old := parseDocument(t, `{"a": false, "b": [{"c": 1}, {"c": 2, "d": "x"}]}`)
	for now, want := range map[string][]string{
		`{"a": false, "e": 1, "b": [{"c": 2, "d": "x"}, {"c": 3}, {"c": 1, "f": 1}]}`: nil,
		`{"b": [{"c": 1}, {"c": 2, "d": "x"}]}`:                                       {".a was false"},
		`{"a": false, "b": [{"c": 1}, {"c": 2, "d": "y"}]}`:                           {`.b[1].d was "x"`},
		`{"a": false, "b": [{"c": 2, "d": "x"}]}`:                                     {".b[0].c was 1"},
	} {
		wantEqual(t, now, lost("", old, parseDocument(t, now)), want)
	}
}

func TestContractConfigLoadsWhole(t *testing.T) {
	t.Parallel()
	const path = released + "/driftgate.yaml"
	written := readYAML[document](t, path)
	schema, err := jsonschema.NewCompiler().Compile(repositoryRoot + "/schema/driftgate.schema.json")
	must(t, err)
	must(t, schema.Validate(written))

	settings, err := config.Load(path)
	must(t, err)
	loaded, err := json.Marshal(settings)
	must(t, err)
	delete(written, "x-anchors")
	wantEqual(t, "values lost", lost("", written, parseDocument(t, string(loaded))), nil)
}

func TestContractSavedResultsOpenWhole(t *testing.T) {
	t.Parallel()
	const dir = released + "/results"
	for files, want := range map[string]struct {
		file string
		code int
		// told is in the report in every format.
		told string
	}{
		"passed.json":               {"passed.json", passed, "leftovers"},
		"merged.json":               {"merged.json", failed, "version-rollout"},
		"shard-2.json shard-1.json": {"merged.json", failed, "version-rollout"},
		"incomplete.json":           {"incomplete.json", couldNotRun, "no edit could be made"},
	} {
		t.Run(files, func(t *testing.T) {
			t.Parallel()
			out := newWorkspace(t)
			args := []string{"--verbose"}
			for _, format := range []string{"text", "json", "markdown", "sarif", "junit"} {
				args = append(args, "--output", format+"="+out.path(format))
			}
			printed := driftgate(t, dir, want.code, "report --format json "+files, args...).stdout.String()
			saved := parseDocument(t, readFile(t, dir+"/"+want.file))
			wantEqual(t, "values lost", lost("", saved, parseDocument(t, printed)), nil)
			for _, format := range []string{"text", "json", "markdown", "sarif", "junit"} {
				wantText(t, out.read(format), want.told)
			}
			wantEqual(t, "the SARIF version", parseDocument(t, out.read("sarif"))["version"], "2.1.0")
			must(t, xml.Unmarshal([]byte(out.read("junit")), new(struct{})))
		})
	}
}

// A merged result has no shard key, so this is where its values show.
func TestContractSavedShardIsCounted(t *testing.T) {
	t.Parallel()
	wantText(t, driftgate(t, released+"/results", couldNotRun, "report shard-1.json").output(), "shard 2 of 2 is missing")
}
