package flow

import (
	"fmt"
	"maps"
	"reflect"
	"slices"
	"strings"

	"github.com/Masterminds/sprig/v3"
	"sigs.k8s.io/yaml"
)

// Limits on what an estimate builds. It also follows branches that no render takes, and those may double a value without end.
const (
	maxText  = 1 << 20
	maxItems = 20_000
)

// shallow functions do not look into their arguments' items.
var shallow = names("not index len required set kindIs typeIs hasKey list append prepend " + fnOutput + " " + fnAction)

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
	if !shallow[fn] && roomAfter(args, maxItems) < 0 {
		return nil, false
	}
	switch fn {
	case "indent", "nindent":
		width, _ := number(args[0])
		args[0] = int(min(width, maxIndent))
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

// roomAfter takes the number of items in a value from room, and stops counting below zero.
func roomAfter(value any, room int) int {
	items, _ := value.([]any)
	if entries, isMap := value.(map[string]any); isMap {
		items = slices.Collect(maps.Values(entries))
	}
	for i := 0; i < len(items) && room >= 0; i++ {
		room = roomAfter(items[i], room-1)
	}
	return room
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
