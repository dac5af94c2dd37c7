package runner

import (
	"context"
	"crypto/tls"
	"errors"
	"fmt"
	"net"
	"sync"
	"time"

	"github.com/spf13/pflag"

	"github.com/nigari-dev/nigari/internal/plainhttp"
)

// listenFlags say where a server listens, and how safely.
type listenFlags struct {
	address, certFile, keyFile string
	allowPlain                 bool
}

func (f *listenFlags) declare(flags *pflag.FlagSet) {
	flags.StringVar(&f.address, "listen", "127.0.0.1:8080", "the `ADDRESS` to listen on")
	flags.StringVar(&f.certFile, "tls-cert", "", "the PEM `FILE` of the certificate chain, read again when it is renewed")
	flags.StringVar(&f.keyFile, "tls-key", "", "the PEM `FILE` of its key")
	flags.BoolVar(&f.allowPlain, "insecure-http", false, "listen beyond loopback without TLS, as behind a proxy that ends it")
}

// check returns the TLS configuration, which is nil for plain HTTP. It opens no socket.
func (f *listenFlags) check() (*tls.Config, error) {
	if _, _, err := net.SplitHostPort(f.address); err != nil {
		return nil, fmt.Errorf("--listen: %w", err)
	}
	switch {
	case (f.certFile == "") != (f.keyFile == ""):
		return nil, errors.New("--tls-cert and --tls-key go together")
	case f.certFile != "":
		first, err := tls.LoadX509KeyPair(f.certFile, f.keyFile)
		if err != nil {
			return nil, fmt.Errorf("--tls-cert and --tls-key: %w", err)
		}
		c := &certificate{files: *f, current: &first, read: time.Now()}
		return &tls.Config{MinVersion: tls.VersionTLS12, GetCertificate: c.get}, nil
	case !plainhttp.Loopback(f.address) && !f.allowPlain:
		return nil, fmt.Errorf("%s is not loopback, and without TLS tokens and states would travel in the clear; "+
			"give --tls-cert and --tls-key, or --insecure-http behind a proxy that ends TLS", f.address)
	}
	return nil, nil
}

func (f *listenFlags) listen(ctx context.Context) (net.Listener, *tls.Config, error) {
	config, err := f.check()
	if err != nil {
		return nil, nil, err
	}
	listener, err := new(net.ListenConfig).Listen(ctx, "tcp", f.address)
	return listener, config, err
}

// certificate follows its files. While they do not match, as in mid-renewal, the last stays.
type certificate struct {
	files   listenFlags
	mu      sync.Mutex
	current *tls.Certificate
	read    time.Time
}

func (c *certificate) get(*tls.ClientHelloInfo) (*tls.Certificate, error) {
	c.mu.Lock()
	defer c.mu.Unlock()
	if time.Since(c.read) > time.Minute {
		if renewed, err := tls.LoadX509KeyPair(c.files.certFile, c.files.keyFile); err == nil {
			c.current = &renewed
		}
		c.read = time.Now()
	}
	return c.current, nil
}
