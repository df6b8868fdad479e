package object

import (
	"reflect"
	"slices"
	"strconv"

	"k8s.io/apimachinery/pkg/apis/meta/v1/unstructured"
)

// Change is one field that differs. Old or New is nil where the field is absent.
type Change struct {
	Path     Path
	Old, New any
	// Reordered marks a list whose items changed places; Old and New are then their keys.
	Reordered bool
}

// Changes are in path order.
type Changes []Change

// Diff compares two states of an object, bookkeeping aside. A nil object has no fields.
func Diff(before, after *unstructured.Unstructured) Changes {
	return DiffContent(Content(before), Content(after))
}

// DiffContent compares every field.
func DiffContent(before, after map[string]any) Changes {
	var changes Changes
	changes.addMaps(nil, before, after)
	return changes
}

// Where returns the changes that keep accepts.
func (c Changes) Where(keep func(Change) bool) Changes {
	var kept Changes
	for _, change := range c {
		if keep(change) {
			kept = append(kept, change)
		}
	}
	return kept
}

// Unordered drops the changes of order.
func (c Changes) Unordered() Changes {
	return c.Where(func(change Change) bool { return !change.Reordered })
}

// Touch reports whether one of the changes is at, above or below the other's field.
// A change of order touches only another of the same list.
func (c Changes) Touch(other Change) bool {
	return slices.ContainsFunc(c, func(change Change) bool {
		if change.Reordered || other.Reordered {
			return change.Reordered == other.Reordered && slices.Equal(change.Path, other.Path)
		}
		return change.Path.Within(other.Path) || other.Path.Within(change.Path)
	})
}

// Except drops the changes that others touch.
func (c Changes) Except(others Changes) Changes {
	return c.Where(func(change Change) bool { return !others.Touch(change) })
}

// Fields spells each change's path.
func (c Changes) Fields() []string {
	var fields []string
	for _, change := range c {
		fields = append(fields, change.Path.String())
	}
	return fields
}

func (c *Changes) add(path Path, before, after any) {
	beforeMap, wasMap := before.(map[string]any)
	afterMap, isMap := after.(map[string]any)
	beforeList, wasList := before.([]any)
	afterList, isList := after.([]any)
	switch {
	// A map that comes or goes is told leaf by leaf, so that a first label reads like any other.
	case wasMap && isMap, before == nil && len(afterMap) > 0, after == nil && len(beforeMap) > 0:
		c.addMaps(path, beforeMap, afterMap)
	case (wasList || before == nil) && (isList || after == nil):
		c.addLists(path, beforeList, afterList)
	case !reflect.DeepEqual(before, after):
		*c = append(*c, Change{Path: path, Old: before, New: after})
	}
}

func (c *Changes) addMaps(path Path, before, after map[string]any) {
	var keys []string
	for key := range before {
		if !reflect.DeepEqual(before[key], after[key]) {
			keys = append(keys, key)
		}
	}
	for key := range after {
		if _, shared := before[key]; !shared {
			keys = append(keys, key)
		}
	}
	slices.Sort(keys)
	for _, key := range keys {
		c.add(path.with(Step{Key: key}), before[key], after[key])
	}
}

func (c *Changes) addLists(path Path, before, after []any) {
	for _, field := range keyFields {
		beforeKeys, beforeKeyed := keysBy(before, field)
		afterKeys, afterKeyed := keysBy(after, field)
		if beforeKeyed && afterKeyed {
			c.addKeyed(path, before, after, beforeKeys, afterKeys)
			return
		}
	}
	if len(before) != len(after) {
		*c = append(*c, Change{Path: path, Old: orNil(before), New: orNil(after)})
		return
	}
	for i := range before {
		c.add(path.with(Step{Key: strconv.Itoa(i), Item: true}), before[i], after[i])
	}
}

func (c *Changes) addKeyed(path Path, before, after []any, beforeKeys, afterKeys []string) {
	var beforeOrder, afterOrder []any
	for i, key := range beforeKeys {
		itemPath := path.with(Step{Key: key, Item: true})
		if j := slices.Index(afterKeys, key); j >= 0 {
			beforeOrder = append(beforeOrder, key)
			c.add(itemPath, before[i], after[j])
		} else {
			*c = append(*c, Change{Path: itemPath, Old: before[i]})
		}
	}
	for j, key := range afterKeys {
		if slices.Contains(beforeKeys, key) {
			afterOrder = append(afterOrder, key)
		} else {
			*c = append(*c, Change{Path: path.with(Step{Key: key, Item: true}), New: after[j]})
		}
	}
	if !slices.Equal(beforeOrder, afterOrder) {
		*c = append(*c, Change{Path: path, Old: beforeOrder, New: afterOrder, Reordered: true})
	}
}

func orNil(list []any) any {
	if len(list) == 0 {
		return nil
	}
	return list
}
