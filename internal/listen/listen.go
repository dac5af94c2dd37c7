// Package listen opens the socket of a server, with TLS unless it is on loopback.
package listen

import (
	"context"
	"crypto/tls"
	"errors"
	"fmt"
	"log/slog"
	"net"

	"github.com/spf13/pflag"

	"github.com/nigari-dev/nigari/internal/plainhttp"
)

// Flags say where a server listens, and how safely.
type Flags struct {
	Address, CertFile, KeyFile string
	AllowPlain                 bool
}

// Declare adds the flags to a command's.
func (f *Flags) Declare(flags *pflag.FlagSet) {
	flags.StringVar(&f.Address, "listen", "127.0.0.1:8080", "the `ADDRESS` to listen on")
	flags.StringVar(&f.CertFile, "tls-cert", "", "the PEM `FILE` of the certificate chain, read again when it is renewed")
	flags.StringVar(&f.KeyFile, "tls-key", "", "the PEM `FILE` of its key")
	flags.BoolVar(&f.AllowPlain, "insecure-http", false, "listen beyond loopback without TLS, as behind a proxy that ends it")
}

// Check returns the TLS configuration, which is nil for plain HTTP. It opens no socket.
func (f *Flags) Check(logger *slog.Logger) (*tls.Config, error) {
	if _, _, err := net.SplitHostPort(f.Address); err != nil {
		return nil, fmt.Errorf("--listen: %w", err)
	}
	switch {
	case (f.CertFile == "") != (f.KeyFile == ""):
		return nil, errors.New("--tls-cert and --tls-key go together")
	case f.CertFile != "":
		c, err := LoadCertificate(f.CertFile, f.KeyFile, logger)
		if err != nil {
			return nil, fmt.Errorf("--tls-cert and --tls-key: %w", err)
		}
		return &tls.Config{
			NextProtos:     []string{"h2", "http/1.1"},
			GetCertificate: func(*tls.ClientHelloInfo) (*tls.Certificate, error) { return c.Current(), nil },
		}, nil
	case !plainhttp.Loopback(f.Address) && !f.AllowPlain:
		return nil, fmt.Errorf("%s is not loopback, and without TLS tokens and secrets would travel in the clear; "+
			"give --tls-cert and --tls-key, or --insecure-http behind a proxy that ends TLS", f.Address)
	}
	return nil, nil
}

// Open listens, and returns the server's URL. An address that passes for loopback is loopback.
func (f *Flags) Open(ctx context.Context, logger *slog.Logger) (l net.Listener, url string, err error) {
	config, err := f.Check(logger)
	if err != nil {
		return nil, "", err
	}
	if l, err = new(net.ListenConfig).Listen(ctx, "tcp", f.Address); err != nil {
		return nil, "", err
	}
	bound := l.Addr().String()
	switch {
	case plainhttp.Loopback(f.Address) && !plainhttp.Loopback(bound):
		return nil, "", errors.Join(fmt.Errorf("--listen: %s leads to %s, which is not loopback", f.Address, bound), l.Close())
	case config == nil:
		return l, "http://" + bound, nil
	}
	return tls.NewListener(l, config), "https://" + bound, nil
}
