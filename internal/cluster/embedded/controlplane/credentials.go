package controlplane

import (
	"crypto/ecdsa"
	"crypto/elliptic"
	"crypto/rand"
	"crypto/subtle"
	"crypto/x509"
	"net"
	"net/http"
	"time"

	"k8s.io/apiserver/pkg/authentication/authenticator"
	"k8s.io/apiserver/pkg/authentication/user"
	"k8s.io/client-go/util/cert"
	"k8s.io/client-go/util/keyutil"
)

var loopback = net.IPv4(127, 0, 0, 1)

// credentials are made anew for each control plane, and never written to disk.
type credentials struct {
	cert, key []byte
	token     string
}

// newCredentials uses ECDSA, since an RSA key takes as long as the rest of the start.
func newCredentials() (credentials, error) {
	key, err := ecdsa.GenerateKey(elliptic.P256(), rand.Reader)
	if err != nil {
		return credentials{}, err
	}
	template := &x509.Certificate{
		IPAddresses: []net.IP{loopback},
		NotBefore:   time.Now().Add(-time.Hour),
		NotAfter:    time.Now().AddDate(0, 1, 0),
		KeyUsage:    x509.KeyUsageDigitalSignature,
		ExtKeyUsage: []x509.ExtKeyUsage{x509.ExtKeyUsageServerAuth},
	}
	template.Subject.CommonName = "driftgate"
	signed, err := x509.CreateCertificate(rand.Reader, template, template, key.Public(), key)
	if err != nil {
		return credentials{}, err
	}
	c := credentials{token: rand.Text()}
	c.cert, err = cert.EncodeCertificates(&x509.Certificate{Raw: signed})
	if err != nil {
		return credentials{}, err
	}
	c.key, err = keyutil.MarshalPrivateKeyToPEM(key)
	return c, err
}

// AuthenticateRequest lets in the bearer of the token, as an administrator, and nobody else.
func (c credentials) AuthenticateRequest(request *http.Request) (*authenticator.Response, bool, error) {
	if subtle.ConstantTimeCompare([]byte(request.Header.Get("Authorization")), []byte("Bearer "+c.token)) != 1 {
		return nil, false, nil
	}
	admin := &user.DefaultInfo{Name: "driftgate", Groups: []string{user.SystemPrivilegedGroup, user.AllAuthenticated}}
	return &authenticator.Response{User: admin}, true, nil
}
