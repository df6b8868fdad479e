package edit

import "github.com/driftgate/driftgate/internal/object"

const debugPort = 6060

var serviceEdits = []entry{
	{"service-port-change", "Renumber a named port of a Service", "", onSpec(renumberServicePort(true), object.ServiceKind)},
	{"service-port-change-unnamed", "Renumber a Service's only port, which has no name", "", onSpec(renumberServicePort(false), object.ServiceKind)},
	{"service-port-rename", "Rename a port of a Service", "", onSpec(renameServicePort, object.ServiceKind)},
	{"service-port-add", "Add a port to a Service", "", onSpec(addServicePort, object.ServiceKind)},
	{"service-port-remove", "Remove one of a Service's ports", "", onSpec(removeServicePort, object.ServiceKind)},
	{"service-target-port-change", "Point a Service's port at another port of its pods", "", onSpec(changeTargetPort, object.ServiceKind)},
	{"service-type-nodeport", "Turn a ClusterIP Service into a NodePort", "", onSpec(exposeOnNodes, object.ServiceKind)},
	{"service-selector-change", "Point a Service at other pods", "", onSpec(changeServiceSelector, object.ServiceKind)},
}

func servicePorts(spec node) []node { return spec.at("ports").items("name", "port", "protocol") }

func renumberServicePort(named bool) func(node) []Operation {
	return func(spec node) []Operation {
		return firstOf(servicePorts(spec), func(port node) []Operation {
			number, ok := port.at("port").number()
			if !ok || port.at("name").exists() != named {
				return nil
			}
			return port.at("port").change(spec.at("ports").unusedPort("port", number))
		})
	}
}

func renameServicePort(spec node) []Operation {
	return firstStated(servicePorts(spec), "name").change(spec.at("ports").unusedName(editedText))
}

// addServicePort needs a named port, because the server refuses a second port beside an unnamed one.
func addServicePort(spec node) []Operation {
	if !firstStated(servicePorts(spec), "name").exists() {
		return nil
	}
	return addPort(spec.at("ports"), "port")
}

func addPort(ports node, numberKey string) []Operation {
	return ports.push(fields{"name": ports.unusedName("debug"), numberKey: ports.unusedPort(numberKey, debugPort), "protocol": "TCP"})
}

// removeServicePort leaves the first port, because the server refuses a Service without any.
func removeServicePort(spec node) []Operation {
	if ports := servicePorts(spec); len(ports) > 1 {
		return ports[1].remove()
	}
	return nil
}

func changeTargetPort(spec node) []Operation {
	const otherPort = 8088
	return firstStated(servicePorts(spec), "targetPort").change(spec.at("ports").unusedPort("targetPort", otherPort))
}

func exposeOnNodes(spec node) []Operation {
	if spec.at("type").text() != "ClusterIP" || spec.at("clusterIP").text() == "None" {
		return nil
	}
	return spec.at("type").change("NodePort")
}

func changeServiceSelector(spec node) []Operation {
	selector := spec.at("selector")
	return firstOf(stableFirst(selector.statedKeys()), func(key string) []Operation { return selector.at(key).changeText() })
}
