package reference

import (
	"slices"

	"github.com/driftgate/driftgate/internal/object"
)

// Withdrawal is a Service, or a port of one, that others may have used and that an upgrade takes away.
type Withdrawal struct {
	Service object.Ref
	// Port is empty if the whole Service goes.
	Port string
	// Successor is the Service's new name, or the port's new name or number; empty if there is none.
	Successor string
}

// Withdrawn returns the Services and Service ports that were there before, and are renamed or gone after.
func Withdrawn(before, after object.Set) []Withdrawal {
	var withdrawn []Withdrawal
	for _, ref := range object.Sorted(before) {
		switch {
		case ref.GroupKind != object.ServiceKind:
		case after[ref] == nil:
			withdrawn = append(withdrawn, Withdrawal{Service: ref, Successor: renamedTo(ref, before, after)})
		default:
			was := object.Items(before[ref].Object, "spec", "ports")
			for _, port := range was {
				if successor, gone := portSuccessor(port, was, object.Items(after[ref].Object, "spec", "ports")); gone {
					withdrawn = append(withdrawn, Withdrawal{ref, portName(port), successor})
				}
			}
		}
	}
	return withdrawn
}

// renamedTo returns the name of the one new Service that has the old one's ports.
func renamedTo(old object.Ref, before, after object.Set) string {
	ports := object.Items(before[old].Object, "spec", "ports")
	var names []string
	for ref, service := range after {
		if ref.GroupKind == object.ServiceKind && ref.Namespace == old.Namespace && before[ref] == nil &&
			slices.EqualFunc(ports, object.Items(service.Object, "spec", "ports"), sameNumber) {
			names = append(names, ref.Name)
		}
	}
	if len(names) != 1 {
		return ""
	}
	return names[0]
}

func sameNumber(a, b map[string]any) bool {
	return scalar(a["port"]) == scalar(b["port"]) && protocolOf(a) == protocolOf(b)
}

// portSuccessor reports whether a port's name or number is gone, and returns the new port that has the other.
func portSuccessor(port map[string]any, was, is []map[string]any) (successor string, gone bool) {
	name := object.Text(port, "name")
	for _, other := range is {
		sameName := object.Text(other, "name") == name
		if sameNumber(port, other) && (sameName || name == "") {
			return "", false
		}
		isNew := !slices.ContainsFunc(was, func(old map[string]any) bool { return portName(old) == portName(other) })
		if isNew && (sameName || sameNumber(port, other)) {
			successor = portName(other)
		}
	}
	return successor, true
}
