package values

import (
	"encoding/json"
	"maps"
	"strings"

	"helm.sh/helm/v4/pkg/strvals"

	"github.com/driftgate/driftgate/internal/unit"
)

// CheckOverrides reports the first override that Helm would refuse whatever the other values.
func CheckOverrides(set unit.Overrides) error {
	return ApplyOverrides(set, map[string]any{})
}

// ApplyOverrides sets values as Helm's flags do. An error names an override by its position alone.
func ApplyOverrides(set unit.Overrides, into map[string]any) error {
	flags := []struct {
		name, form string
		args       []string
		parse      func(string, map[string]any) error
	}{
		{"--set-json", "key=JSON, or one JSON object", set.JSON, parseJSON},
		{"--set", `key=value[,key=value], with \, for a comma in a value`, set.Values, strvals.ParseInto},
		{"--set-string", `key=value[,key=value], with \, for a comma in a value`, set.Strings, strvals.ParseIntoString},
	}
	for _, flag := range flags {
		for i, arg := range flag.args {
			if flag.parse(arg, into) != nil {
				return unit.Invalidf("cannot parse %s number %d: write it as %s, with no key below a value that is not a map", flag.name, i+1, flag.form)
			}
		}
	}
	return nil
}

// parseJSON takes key=json, or a whole object.
func parseJSON(arg string, into map[string]any) error {
	if !strings.HasPrefix(strings.TrimSpace(arg), "{") {
		return strvals.ParseJSON(arg, into)
	}
	var whole map[string]any
	if err := json.Unmarshal([]byte(arg), &whole); err != nil {
		return err
	}
	maps.Copy(into, Merge(into, whole))
	return nil
}
