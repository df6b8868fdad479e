package unit

import "encoding/json"

// Manifests are what a Flux Kustomization, or an Application without a chart, deploys: built, substituted, and ready to apply.
type Manifests struct {
	// Kind and Name are those of the object that deploys them.
	Kind, Name string
	Objects    []Manifest
	// Texts holds each object's file as it is written, so that findings can point at a line.
	Texts map[string]string
}

// Manifest is one object.
type Manifest struct {
	// File is relative to the working directory, with forward slashes.
	File string
	JSON json.RawMessage
}
