package flow

import (
	"cmp"
	"encoding/json"
	"fmt"
	"maps"
	"reflect"
	"slices"
	"strings"

	"github.com/Masterminds/sprig/v3"
	"sigs.k8s.io/yaml"
)

// maxText bounds the strings that an estimate builds.
const maxText = 1 << 20

// pure are Sprig's functions that change no argument and give the same result each time.
var pure = func() map[string]any {
	wanted := names("quote squote toString toStrings int int64 float64 atoi trim trimSuffix trimPrefix trimAll trunc lower upper title replace " +
		"contains hasPrefix hasSuffix cat join split splitList nospace indent nindent b64enc b64dec toJson list append prepend concat without " +
		"uniq compact last rest has hasKey omit pick pluck kindIs kindOf typeIs typeOf deepEqual add add1 sub mul div mod max min " +
		"semverCompare regexMatch regexFind regexReplaceAll")
	functions := sprig.GenericFuncMap()
	maps.DeleteFunc(functions, func(name string, _ any) bool { return !wanted[name] })
	functions["print"], functions["printf"] = fmt.Sprint, fmt.Sprintf
	return functions
}()

// compute applies a function to known arguments, and reports whether it could.
func compute(fn string, args []any) (any, bool) {
	switch fn {
	case "not":
		return !truth(args[0]), true
	case "eq":
		return len(args) > 1 && slices.ContainsFunc(args[1:], func(other any) bool { return equal(args[0], other) }), true
	case "lt", "le", "gt", "ge":
		return ordered(fn, args[0], args[1]), true
	case "index":
		return item(args[0], args[1]), true
	case "len":
		return length(args[0]), true
	case "required":
		return args[1], true
	case "keys":
		return keys(args), true
	case "set":
		return Path{text(args[1])}.Put(args[0], args[2]), true
	case "merge", "mergeOverwrite":
		return merge(args, strings.HasSuffix(fn, "Overwrite")), true
	case "toYaml":
		encoded, err := yaml.Marshal(args[0])
		return strings.TrimSuffix(string(encoded), "\n"), err == nil
	case "fromYaml", "fromYamlArray", "fromJson":
		var decoded any
		err := yaml.Unmarshal([]byte(text(args[0])), &decoded)
		return decoded, err == nil
	case fnOutput, fnAction:
		var output strings.Builder
		for _, arg := range args {
			output.WriteString(text(arg))
		}
		return output.String(), output.Len() < maxText
	}
	return callSprig(fn, args)
}

func callSprig(fn string, args []any) (result any, known bool) {
	if pure[fn] == nil {
		return nil, false
	}
	// Sprig's functions panic at arguments of the wrong type, as reflect does. A template would fail there, so the result is no value.
	defer func() {
		if recover() != nil {
			result, known = nil, true
		}
	}()
	values := make([]reflect.Value, len(args))
	for i := range args {
		values[i] = reflect.ValueOf(args[i])
		if args[i] == nil {
			values[i] = reflect.ValueOf(&args[i]).Elem()
		}
	}
	result = reflect.ValueOf(pure[fn]).Call(values)[0].Interface()
	if texts, isTexts := result.([]string); isTexts {
		return anys(texts), true
	}
	long, _ := result.(string)
	return result, len(long) < maxText
}

func anys(texts []string) []any {
	items := make([]any, len(texts))
	for i, text := range texts {
		items[i] = text
	}
	return items
}

func text(value any) string {
	if value == nil {
		return ""
	}
	return fmt.Sprint(value)
}

func number(value any) (float64, bool) {
	switch value := value.(type) {
	case int:
		return float64(value), true
	case int64:
		return float64(value), true
	case float64:
		return value, true
	case json.Number:
		parsed, err := value.Float64()
		return parsed, err == nil
	}
	return 0, false
}

func equal(a, b any) bool {
	x, isNumber := number(a)
	if y, both := number(b); isNumber && both {
		return x == y
	}
	return reflect.DeepEqual(a, b)
}

func ordered(fn string, a, b any) bool {
	order := cmp.Compare(text(a), text(b))
	x, isNumber := number(a)
	y, isNumberToo := number(b)
	if isNumber != isNumberToo {
		return false
	}
	if isNumber {
		order = cmp.Compare(x, y)
	}
	return order < 0 && fn[0] == 'l' || order > 0 && fn[0] == 'g' || order == 0 && fn[1] == 'e'
}

func item(collection, key any) any {
	items, isList := collection.([]any)
	if at, isNumber := number(key); isList && isNumber && at >= 0 && int(at) < len(items) {
		return items[int(at)]
	}
	return stepInto(collection, text(key))
}

func length(value any) int {
	if v := reflect.ValueOf(value); v.Kind() == reflect.Map || v.Kind() == reflect.Slice || v.Kind() == reflect.String {
		return v.Len()
	}
	return 0
}

func keys(dicts []any) []any {
	var all []any
	for _, dict := range dicts {
		entries, _ := dict.(map[string]any)
		all = append(all, anys(slices.Sorted(maps.Keys(entries)))...)
	}
	return all
}

// merge is Sprig's, but leaves its first argument alone.
func merge(dicts []any, overwrite bool) map[string]any {
	merged := map[string]any{}
	for _, dict := range dicts {
		entries, _ := dict.(map[string]any)
		for key, value := range entries {
			_, wasMap := merged[key].(map[string]any)
			if _, isMap := value.(map[string]any); wasMap && isMap {
				merged[key] = merge([]any{merged[key], value}, overwrite)
			} else if overwrite || !truth(merged[key]) {
				merged[key] = value
			}
		}
	}
	return merged
}
