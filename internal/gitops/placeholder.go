package gitops

import (
	"encoding/base64"
	"encoding/json"
	"regexp"
	"slices"
	"strings"

	kjson "k8s.io/apimachinery/pkg/util/json"
)

const placeholderPrefix = "unknown-"

// placeholderFor is valid as a name, a label and a host, and leaves room for more text around it.
func placeholderFor(variable string) string {
	const longest, digits = 24, 4
	name := strings.Trim(strings.ToLower(strings.ReplaceAll(variable, "_", "-")), "-")
	if len(name) > longest || name == "" {
		name = name[:min(len(name), longest-digits)] + digest([]byte(variable))[:digits]
	}
	return placeholderPrefix + name
}

func hasPlaceholder(text string) bool {
	return strings.Contains(strings.ToLower(text), placeholderPrefix)
}

// standIn is for the fields in which a name is not valid.
type standIn struct {
	field *regexp.Regexp
	value any
}

var standIns = []standIn{
	{regexp.MustCompile(`^(replicas|replicaCount|m(in|ax)Replicas|instances|m(in|ax)(Available|Unavailable|Surge)|weight)$|Seconds$|(History|backoff)Limit$`), 1},
	{regexp.MustCompile(`^(runAsUser|runAsGroup|fsGroup|supplementalGroups)$`), 1000},
	{regexp.MustCompile(`^nodePort$`), 30080},
	{regexp.MustCompile(`^(port|number)$|Port$`), 8080},
	{regexp.MustCompile(`^(storage|ephemeral-storage|memory|size|sizeLimit)$`), "1Gi"},
	{regexp.MustCompile(`^cpu$`), "1"},
	{regexp.MustCompile(`^(enabled|prune)$`), true},
	{regexp.MustCompile(`^(suspend|force|wait)$`), false},
	{regexp.MustCompile(`^(interval|timeout|duration)$|Interval$`), "10m"},
	{regexp.MustCompile(`^schedule$`), "0 0 * * *"},
	{regexp.MustCompile(`^time[zZ]one$`), "Etc/UTC"},
	{regexp.MustCompile(`^(ip|addresses|nameservers|loadBalancerIP|externalIPs)$`), "192.0.2.1"},
	{regexp.MustCompile(`^(cidrs?|loadBalancerSourceRanges)$`), "192.0.2.0/24"},
}

// textMaps hold only text, under keys that say nothing of its form.
var textMaps = []string{"labels", "annotations", "matchLabels", "selector", "nodeSelector", "data", "stringData", "substitute", "parameters", "volumeAttributes"}

// fitPlaceholders replaces the whole of a field that has a placeholder and takes no name, such as ${SIZE}Gi.
func fitPlaceholders(data []byte, placed []string) ([]byte, error) {
	var content values
	if err := kjson.Unmarshal(data, &content); err != nil {
		return nil, err
	}
	fit("", content, placed)
	if encoded, isMap := content["data"].(values); isMap && content["kind"] == secretKind {
		for key, value := range encoded {
			if text, isText := value.(string); isText && hasPlaceholder(text) {
				encoded[key] = base64.StdEncoding.EncodeToString([]byte(text))
			}
		}
	}
	return json.Marshal(content)
}

func fit(field string, value any, placed []string) any {
	switch value := value.(type) {
	case values:
		for key, item := range value {
			if !slices.Contains(textMaps, key) {
				value[key] = fit(key, item, placed)
			}
		}
	case []any:
		for i, item := range value {
			value[i] = fit(field, item, placed)
		}
	case string:
		return fitText(field, value, placed)
	}
	return value
}

func fitText(field, text string, placed []string) any {
	if !hasPlaceholder(text) {
		return text
	}
	i := slices.IndexFunc(standIns, func(s standIn) bool { return s.field.MatchString(field) })
	if i >= 0 && slices.ContainsFunc(placed, func(placeholder string) bool { return strings.Contains(text, placeholder) }) {
		return standIns[i].value
	}
	return text
}
