package edit

import (
	"slices"
	"strconv"
)

// editedText is what a changed string becomes. It is valid as a label value, a DNS label and a port name.
const editedText = "edited"

// change replaces a value that the chart states. It gives no steps for any other.
func (n node) change(value any) []Operation {
	if !n.stated() || string(encode(value)) == string(encode(n.live)) {
		return nil
	}
	return []Operation{{Op: "replace", Path: n.path, Value: encode(value)}}
}

// changeText never builds on the old value, which may be a pasted secret.
func (n node) changeText() []Operation {
	return n.change(unused(editedText, func(text string) bool { return text == n.text() }))
}

// increase raises a whole number that the chart states.
func (n node) increase(by int64) []Operation {
	number, ok := n.number()
	if !ok {
		return nil
	}
	return n.change(number + by)
}

// remove drops a value that the chart states. It gives no steps for any other.
func (n node) remove() []Operation {
	if !n.stated() {
		return nil
	}
	return []Operation{{Op: "remove", Path: n.path}}
}

func (n node) add(value any) []Operation {
	return []Operation{{Op: "add", Path: n.path, Value: encode(value)}}
}

// put sets a key of a map that may not exist yet.
func (n node) put(key string, value any) []Operation {
	if !n.exists() {
		return n.add(fields{key: value})
	}
	return n.at(key).add(value)
}

// addKey puts a key that the map does not have.
func (n node) addKey(value any) []Operation {
	return n.put(unused("hotfix", func(key string) bool { return n.at(key).exists() }), value)
}

// push appends to a list that may not exist yet.
func (n node) push(value any) []Operation {
	if !n.exists() {
		return n.add([]any{value})
	}
	return node{path: n.path + "/-"}.add(value)
}

// swap trades a stated key of a map for another, as for the members of a union.
func (n node) swap(oldKey, newKey string, value any) []Operation {
	if !n.at(oldKey).stated() {
		return nil
	}
	return slices.Concat(n.at(oldKey).remove(), n.at(newKey).add(value))
}

// unusedName returns a name that no entry of the live list has.
func (n node) unusedName(name string) string {
	return unused(name, func(candidate string) bool { return n.holds("name", candidate) })
}

// unusedPort returns the first port from start on that no entry of the live list has under key.
func (n node) unusedPort(key string, start int64) int64 {
	const highestPort = 65535
	port := start
	for port > highestPort || n.holds(key, port) {
		port = port%(highestPort+1) + 1
	}
	return port
}

func unused(name string, taken func(string) bool) string {
	candidate := name
	for i := 2; taken(candidate); i++ {
		candidate = name + strconv.Itoa(i)
	}
	return candidate
}
