package gateway

import (
	"crypto/tls"
	"errors"
	"fmt"
	"net"

	"github.com/spf13/pflag"
)

// listening are the flags that say where and how to listen.
type listening struct {
	address, certFile, keyFile string
	plainHTTP                  bool
}

func (l *listening) addFlags(flags *pflag.FlagSet) {
	flags.StringVar(&l.address, "listen", "127.0.0.1:8080", "the `ADDR` to listen on")
	flags.StringVar(&l.certFile, "tls-cert", "", "a PEM `FILE` with the certificate chain")
	flags.StringVar(&l.keyFile, "tls-key", "", "a PEM `FILE` with the private key")
	flags.BoolVar(&l.plainHTTP, "plain-http", false, "listen beyond loopback without TLS, as behind a proxy that has it")
}

// open binds the very address that it judged, whatever a name may resolve to next.
func (l *listening) open(noAuth bool) (listener net.Listener, scheme string, err error) {
	address, err := net.ResolveTCPAddr("tcp", l.address)
	if err != nil {
		return nil, "", fmt.Errorf("--listen: %w", err)
	}
	switch exposed := !address.IP.IsLoopback(); {
	case (l.certFile == "") != (l.keyFile == ""):
		return nil, "", errors.New("--tls-cert and --tls-key go together")
	case exposed && noAuth:
		return nil, "", fmt.Errorf("--no-auth is only for loopback, and %s is beyond it", l.address)
	case exposed && l.certFile == "" && !l.plainHTTP:
		return nil, "", fmt.Errorf("%s is beyond loopback, where tokens would travel in the clear; give --tls-cert and --tls-key, or --plain-http", l.address)
	}
	var certificate tls.Certificate
	if l.certFile != "" {
		if certificate, err = tls.LoadX509KeyPair(l.certFile, l.keyFile); err != nil {
			return nil, "", fmt.Errorf("--tls-cert and --tls-key: %w", err)
		}
	}
	if listener, err = net.ListenTCP("tcp", address); err != nil || l.certFile == "" {
		return listener, "http", err
	}
	return tls.NewListener(listener, &tls.Config{Certificates: []tls.Certificate{certificate}, NextProtos: []string{"h2", "http/1.1"}}), "https", nil
}
