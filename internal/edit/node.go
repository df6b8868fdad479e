package edit

import (
	"encoding/json"
	"maps"
	"slices"
	"strconv"
	"strings"
)

var (
	escapeKey   = strings.NewReplacer("~", "~0", "/", "~1")
	unescapeKey = strings.NewReplacer("~1", "/", "~0", "~")
)

// fields is a JSON object that an edit writes.
type fields = map[string]any

// node is one place in an object, as the server holds it and as the chart states it.
// Every method is safe on a place that neither has.
type node struct {
	// path is a JSON pointer into the live object.
	path          string
	live, desired any
}

func (n node) at(keys ...string) node {
	for _, key := range keys {
		live, _ := n.live.(fields)
		desired, _ := n.desired.(fields)
		n = node{n.path + "/" + escapeKey.Replace(key), live[key], desired[key]}
	}
	return n
}

// resolve follows a JSON pointer through the live object alone.
func (n node) resolve(pointer string) node {
	for _, token := range strings.Split(pointer, "/")[1:] {
		if i, err := strconv.Atoi(token); err == nil && i >= 0 && i < len(n.liveItems()) {
			n = n.liveItems()[i]
		} else {
			n = n.at(unescapeKey.Replace(token))
		}
	}
	return n
}

func (n node) exists() bool { return n.live != nil }

// stated tells what the chart asks for from what the server or a controller filled in.
func (n node) stated() bool { return n.live != nil && n.desired != nil }

func (n node) text() string {
	text, _ := n.live.(string)
	return text
}

func (n node) number() (int64, bool) {
	number, ok := n.live.(int64)
	return number, ok
}

func (n node) isTrue() bool { return n.live == true }

// statedKeys returns the keys of a map that the chart states, sorted.
func (n node) statedKeys() []string {
	desired, _ := n.desired.(fields)
	return slices.DeleteFunc(slices.Sorted(maps.Keys(desired)), func(key string) bool { return !n.at(key).stated() })
}

func (n node) liveItems() []node {
	list, _ := n.live.([]any)
	items := make([]node, len(list))
	for i, item := range list {
		items[i] = node{path: n.path + "/" + strconv.Itoa(i), live: item}
	}
	return items
}

// items returns the entries of a list that the chart states, in the chart's order, each found in the live
// list by those of the identifying keys that it has. An entry that matches none, or several, is left out.
func (n node) items(keys ...string) []node {
	desired, _ := n.desired.([]any)
	var items []node
	for _, want := range desired {
		matches := slices.DeleteFunc(n.liveItems(), func(item node) bool {
			item.desired = want
			return slices.ContainsFunc(keys, func(key string) bool { return item.at(key).differs() })
		})
		if len(matches) == 1 {
			matches[0].desired = want
			items = append(items, matches[0])
		}
	}
	return items
}

// positions is items for a list without keys, which the server keeps in the chart's order.
func (n node) positions() []node {
	desired, _ := n.desired.([]any)
	items := n.liveItems()
	items = items[:min(len(items), len(desired))]
	for i := range items {
		items[i].desired = desired[i]
	}
	return items
}

// differs compares as JSON, since a render may hold 80 as a float. The server drops empty strings.
func (n node) differs() bool {
	return n.desired != nil && n.desired != "" && string(encode(n.desired)) != string(encode(n.live))
}

// holds says whether an entry of the live list has this value under key.
func (n node) holds(key string, value any) bool {
	return slices.ContainsFunc(n.liveItems(), func(item node) bool { return item.at(key).live == value })
}

// firstStated returns the field of the first item that states it.
func firstStated(items []node, field ...string) node {
	for _, item := range items {
		if found := item.at(field...); found.stated() {
			return found
		}
	}
	return node{}
}

// firstOf returns the steps for the first candidate that plan finds any for.
func firstOf[T any](candidates []T, plan func(T) []Operation) []Operation {
	for _, candidate := range candidates {
		if steps := plan(candidate); steps != nil {
			return steps
		}
	}
	return nil
}

// encode is for values that came from JSON or from this package, which always marshal.
func encode(value any) json.RawMessage {
	data, _ := json.Marshal(value)
	return data
}
