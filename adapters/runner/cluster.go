package runner

import (
	"context"
	"crypto/tls"
	"crypto/x509"
	"errors"
	"fmt"
	"log/slog"
	"net"
	"os"
	"time"

	"github.com/spf13/pflag"

	"github.com/nigari-dev/nigari/adapters/runner/internal/cluster"
	"github.com/nigari-dev/nigari/adapters/runner/internal/watched"
	"github.com/nigari-dev/nigari/internal/listen"
	"github.com/nigari-dev/nigari/state"
	"github.com/nigari-dev/nigari/tofu/manifest"
	"github.com/nigari-dev/nigari/tofu/workspace"
)

// WithTemporal makes [Main] enable `worker` and `serve --temporal`. Its argument is Dial,
// of package temporal, whose types are internal and may change.
func WithTemporal(dial cluster.Dialer) func(*Process) {
	return func(p *Process) { p.temporal = dial }
}

// timerGrace is how late a periodic run may be until a server takes its timer for lost.
const timerGrace = time.Minute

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
func (a *app) dialTemporal(f temporalFlags, logger *slog.Logger) (cluster.Broker, error) {
	if _, port, err := net.SplitHostPort(f.address); err != nil || port == "" || port[0] == '/' {
		return nil, fmt.Errorf("--temporal is %q; it must be HOST:PORT, as in temporal.internal:7233", f.address)
	}
	if a.process.temporal == nil {
		return nil, errors.New("this program is built without Temporal; see runner.WithTemporal")
	}
	c := cluster.Connection{Address: f.address, Namespace: f.namespace, APIKey: a.getenv("NIGARI_TEMPORAL_API_KEY"), Logger: logger}
	if f.secure || c.APIKey != "" || f.caFile != "" || f.certFile != "" || f.keyFile != "" {
		var err error
		if c.TLS, err = f.tlsConfig(logger); err != nil {
			return nil, err
		}
	}
	return a.process.temporal(c)
}

func (f *temporalFlags) tlsConfig(logger *slog.Logger) (*tls.Config, error) {
	config := &tls.Config{MinVersion: tls.VersionTLS12}
	if f.caFile != "" {
		trusted, err := os.ReadFile(f.caFile)
		if err != nil {
			return nil, fmt.Errorf("--temporal-ca: %w", err)
		}
		if config.RootCAs = x509.NewCertPool(); !config.RootCAs.AppendCertsFromPEM(trusted) {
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

// delegate returns the dispatcher of a server that leaves runs to workers. The server's own
// engine only notes that a Workspace has none.
func delegate(broker cluster.Broker, reconciler *watched.Engine, sweep time.Duration) dispatcher {
	d := cluster.NewDispatcher(cluster.DispatcherOptions{
		Broker: broker, Sweep: sweep, Grace: timerGrace, Logger: reconciler.Logger,
		Store: func() *state.Store { return reconciler.Engine.Store() },
		Unserved: func(ctx context.Context, key manifest.Key) (workspace.Result, error) {
			return reconciler.Reconcile(ctx, key)
		},
	})
	m := reconciler.Metrics
	m.Fleet(d.Census)
	m.ByPool("nigari_pool_demand", "Workspaces of the pool that are queued or running, or have no worker.", func() map[string]int {
		demand := d.Census().Demand
		for pool := range d.Slots() {
			demand[pool] += 0 // so that an idle pool has a series
		}
		return demand
	})
	m.ByPool("nigari_pool_slots", "Runs that the pool's ready workers can make at once.", d.Slots)
	return d
}
