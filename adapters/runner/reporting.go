package runner

import (
	"errors"
	"io"
	"log/slog"

	"github.com/prometheus/client_golang/prometheus"
	"github.com/prometheus/client_golang/prometheus/collectors"
	"github.com/spf13/pflag"

	"github.com/nigari-dev/nigari/adapters/runner/internal/session"
	"github.com/nigari-dev/nigari/internal/outage"
	"github.com/nigari-dev/nigari/tofu/notify"
)

// reportFlags say how a long-lived process tells of its work.
type reportFlags struct {
	format, level session.Choice
	receivers     []string
	publicURL     string
}

func (f *reportFlags) declare(flags *pflag.FlagSet) {
	f.format = session.Choice{Value: "text", Allowed: []string{"text", "json"}}
	f.level = session.Choice{Value: "info", Allowed: []string{"debug", "info", "warn", "error"}}
	flags.Var(&f.format, "log-format", "the format of the log")
	flags.Var(&f.level, "log-level", "the least that is logged; debug has every read")
	flags.StringVar(&f.publicURL, "public-url", "", "the `URL` at which people reach the server, for links")
	flags.StringSliceVar(&f.receivers, "webhook", nil, "a `URL` to tell of failures, drift and waiting approvals, signed with $NIGARI_WEBHOOK_SECRET; repeatable")
}

func (f *reportFlags) logger(w io.Writer) *slog.Logger {
	var level slog.Level
	_ = level.UnmarshalText([]byte(f.level.Value)) // each choice is a level
	if f.format.Value == "json" {
		return outage.Logger(slog.New(slog.NewJSONHandler(w, &slog.HandlerOptions{Level: level})))
	}
	return outage.Logger(slog.New(slog.NewTextHandler(w, &slog.HandlerOptions{Level: level})))
}

func (f *reportFlags) webhooks(getenv func(string) string, logger *slog.Logger, metrics prometheus.Registerer) (*notify.Sender, error) {
	secret := getenv("NIGARI_WEBHOOK_SECRET")
	if len(f.receivers) == 0 {
		secret = ""
	} else if secret == "" {
		return nil, errors.New("--webhook needs NIGARI_WEBHOOK_SECRET to sign with; `openssl rand -hex 32` makes one")
	}
	return notify.New(notify.Options{URLs: f.receivers, Secret: secret, PublicURL: f.publicURL, Logger: logger, Metrics: metrics})
}

// processMetrics returns a registry with the figures of Go and of the process.
func processMetrics() *prometheus.Registry {
	registry := prometheus.NewRegistry()
	registry.MustRegister(collectors.NewGoCollector(), collectors.NewProcessCollector(collectors.ProcessCollectorOpts{}))
	return registry
}
