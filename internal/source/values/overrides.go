package values

import (
	"encoding/json"
	"strings"

	"helm.sh/helm/v4/pkg/strvals"

	"github.com/driftgate/driftgate/internal/unit"
)

// CheckOverrides reports the first override that Helm would refuse, by its position alone.
func CheckOverrides(set unit.Overrides) error {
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
			if flag.parse(arg, map[string]any{}) != nil {
				return unit.Invalidf("cannot parse %s number %d: write it as %s", flag.name, i+1, flag.form)
			}
		}
	}
	return nil
}

func parseJSON(arg string, into map[string]any) error {
	if strings.HasPrefix(strings.TrimSpace(arg), "{") {
		return json.Unmarshal([]byte(arg), &into)
	}
	return strvals.ParseJSON(arg, into)
}
