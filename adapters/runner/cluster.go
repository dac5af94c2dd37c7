package runner

import (
	"crypto/tls"
	"crypto/x509"
	"errors"
	"fmt"
	"log/slog"
	"net"
	"os"

	"github.com/spf13/pflag"

	"github.com/nigari-dev/nigari/internal/listen"
	"github.com/nigari-dev/nigari/tofu/schedule"
)

// WithTemporal makes [Main] enable `worker` and `serve --temporal`. Its argument is Dial,
// of package temporal, or that of another [schedule.Broker].
func WithTemporal(dial schedule.Dialer) func(*Process) {
	return func(p *Process) { p.temporal = dial }
}

// temporalFlags say how to reach Temporal.
type temporalFlags struct {
	address, namespace        string
	secure                    bool
	caFile, certFile, keyFile string
}

func (f *temporalFlags) declare(flags *pflag.FlagSet) {
	flags.StringVar(&f.address, "temporal", "", "the `HOST:PORT` of Temporal, with any API key in $NIGARI_TEMPORAL_API_KEY")
	flags.StringVar(&f.namespace, "temporal-namespace", "default", "the `NAME` of Temporal's namespace")
	flags.BoolVar(&f.secure, "temporal-tls", false, "reach Temporal with TLS, as an API key or any of the next three also does")
	flags.StringVar(&f.caFile, "temporal-ca", "", "a PEM `FILE` of certificates to trust for Temporal, and not the system's")
	flags.StringVar(&f.certFile, "temporal-cert", "", "the PEM `FILE` of a client certificate for Temporal, read again when it is renewed")
	flags.StringVar(&f.keyFile, "temporal-key", "", "the PEM `FILE` of its key")
}

// dialTemporal checks the flags, and does not wait for an answer.
func (a *setup) dialTemporal(f temporalFlags, logger *slog.Logger) (schedule.Broker, error) {
	if _, port, err := net.SplitHostPort(f.address); err != nil || port == "" || port[0] == '/' {
		return nil, fmt.Errorf("--temporal is %q; it must be HOST:PORT, as in temporal.internal:7233", f.address)
	}
	if a.temporal == nil {
		return nil, errors.New("this program is built without Temporal; see runner.WithTemporal")
	}
	c := schedule.Connection{Address: f.address, Namespace: f.namespace, APIKey: a.Getenv("NIGARI_TEMPORAL_API_KEY"), Logger: logger}
	if f.secure || c.APIKey != "" || f.caFile != "" || f.certFile != "" || f.keyFile != "" {
		var err error
		if c.TLS, err = f.tlsConfig(logger); err != nil {
			return nil, err
		}
	}
	return a.temporal(c)
}

func (f *temporalFlags) tlsConfig(logger *slog.Logger) (*tls.Config, error) {
	config := &tls.Config{MinVersion: tls.VersionTLS12}
	if f.caFile != "" {
		trusted, err := os.ReadFile(f.caFile)
		if err != nil {
			return nil, fmt.Errorf("--temporal-ca: %w", err)
		}
		config.RootCAs = x509.NewCertPool()
		if !config.RootCAs.AppendCertsFromPEM(trusted) {
			return nil, fmt.Errorf("--temporal-ca: %s holds no PEM certificate", f.caFile)
		}
	}
	if (f.certFile == "") != (f.keyFile == "") {
		return nil, errors.New("--temporal-cert and --temporal-key go together")
	}
	if f.certFile != "" {
		c, err := listen.LoadCertificate(f.certFile, f.keyFile, logger)
		if err != nil {
			return nil, fmt.Errorf("--temporal-cert and --temporal-key: %w", err)
		}
		config.GetClientCertificate = func(*tls.CertificateRequestInfo) (*tls.Certificate, error) { return c.Current(), nil }
	}
	return config, nil
}
