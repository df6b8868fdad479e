package checks

import (
	"cmp"
	"crypto/x509"
	"encoding/base64"
	"encoding/pem"
	"slices"

	"github.com/driftgate/driftgate/internal/object"
	"github.com/driftgate/driftgate/internal/pod"
	"github.com/driftgate/driftgate/internal/record"
)

const keepCertificate = "Let cert-manager issue the certificate, or take it from the values or an existing Secret. " +
	"Reading it back with `lookup` keeps it under Helm and Flux, but not under Argo CD."

// linkCertificates points the findings that one regenerated certificate causes at the object that holds it.
func linkCertificates(findings []finding, step record.Step) {
	issuers := make([]string, len(findings))
	holders := map[string]object.Ref{}
	for i, f := range findings {
		issuers[i] = issuerIn(f.fields)
		holder, held := holders[issuers[i]]
		if issuers[i] != "" && (!held || holder.GroupKind != object.SecretKind && f.ref.GroupKind == object.SecretKind) {
			holders[issuers[i]] = f.ref
		}
	}
	for i := range findings {
		f := &findings[i]
		issuer := cmp.Or(issuers[i], issuerOfChecksum(*f, findings, issuers, step))
		if issuer == "" {
			continue
		}
		f.fix = keepCertificate
		if holders[issuer] != f.ref {
			f.followsFrom = holders[issuer].String()
		}
	}
}

// issuerIn names who signed the first certificate among the new values; empty if there is none.
func issuerIn(changes object.Changes) string {
	for _, change := range changes {
		text, _ := change.New.(string)
		data, err := base64.StdEncoding.DecodeString(text)
		if err != nil {
			data = []byte(text)
		}
		block, _ := pem.Decode(data)
		if block == nil {
			continue
		}
		certificate, err := x509.ParseCertificate(block.Bytes)
		if err == nil {
			return string(certificate.RawIssuer)
		}
	}
	return ""
}

// issuerOfChecksum is for a workload in which only annotations change, and that reads no other unstable object than a certificate's.
func issuerOfChecksum(f finding, findings []finding, issuers []string, step record.Step) string {
	workload := step.After.Live[f.ref]
	if workload == nil || slices.ContainsFunc(f.fields, func(c object.Change) bool { return !c.Path.Has("annotations") }) {
		return ""
	}
	var read []string
	for i, other := range findings {
		if slices.ContainsFunc(pod.Reads(workload), func(r pod.Read) bool { return r.Config == other.ref }) {
			read = append(read, issuers[i])
		}
	}
	if len(slices.Compact(read)) != 1 {
		return ""
	}
	return read[0]
}
