package edit

import "k8s.io/apimachinery/pkg/runtime/schema"

var ingressKind = schema.GroupKind{Group: "networking.k8s.io", Kind: "Ingress"}

var ingressEdits = []entry{
	{"ingress-host-change", "Change a host of an Ingress", "", onSpec(changeHost, ingressKind)},
	{"ingress-path-change", "Change a path of an Ingress", "", onSpec(changePath, ingressKind)},
	{"ingress-backend-change", "Point a path of an Ingress at another Service", "", onSpec(changeBackend, ingressKind)},
	{"ingress-tls-remove", "Remove the TLS settings of an Ingress", "", onSpec(removeTLS, ingressKind)},
}

func changeHost(spec node) []Operation {
	return firstOf([]any{"edited.example.invalid", "edited2.example.invalid"}, firstStated(spec.at("rules").positions(), "host").change)
}

func ingressPaths(spec node) []node {
	return firstStated(spec.at("rules").positions(), "http", "paths").positions()
}

func changePath(spec node) []Operation {
	return firstOf([]any{"/edited", "/edited2"}, firstStated(ingressPaths(spec), "path").change)
}

func changeBackend(spec node) []Operation {
	return firstStated(ingressPaths(spec), "backend", "service", "name").changeText()
}

func removeTLS(spec node) []Operation { return spec.at("tls").remove() }
