// Package trust makes clients that accept a private certificate authority.
package trust

import (
	"crypto/tls"
	"crypto/x509"
	"fmt"
	"net"
	"net/http"
	"os"
	"time"
)

// Roots returns the system's certificates and those in the PEM files. With no
// file it returns nil, which to package tls means the system's.
func Roots(files ...string) (*x509.CertPool, error) {
	var roots *x509.CertPool
	if len(files) > 0 {
		roots, _ = x509.SystemCertPool()
		if roots == nil {
			roots = x509.NewCertPool()
		}
	}
	for _, file := range files {
		pem, err := os.ReadFile(file)
		if err != nil {
			return nil, fmt.Errorf("reading the certificate authority: %w", err)
		}
		if !roots.AppendCertsFromPEM(pem) {
			return nil, fmt.Errorf("%s holds no PEM certificate", file)
		}
	}
	return roots, nil
}

// Transport returns given, if there is one, or else a transport for downloads that trusts
// [Roots]. It hands bodies on as they were sent, so that their digests can be checked.
func Transport(given http.RoundTripper, files []string) (http.RoundTripper, error) {
	if given != nil {
		return given, nil
	}
	roots, err := Roots(files...)
	if err != nil {
		return nil, err
	}
	return &http.Transport{
		Proxy:                 http.ProxyFromEnvironment,
		DialContext:           (&net.Dialer{Timeout: 30 * time.Second}).DialContext,
		TLSClientConfig:       &tls.Config{RootCAs: roots},
		TLSHandshakeTimeout:   30 * time.Second,
		ResponseHeaderTimeout: 2 * time.Minute,
		IdleConnTimeout:       30 * time.Second,
		MaxIdleConnsPerHost:   16,
		ForceAttemptHTTP2:     true,
		DisableCompression:    true,
	}, nil
}
