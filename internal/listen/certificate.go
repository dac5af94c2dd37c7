package listen

import (
	"crypto/tls"
	"log/slog"
	"sync"
	"time"
)

// Certificate follows its files. While they do not match, as in mid-renewal, the last stays.
type Certificate struct {
	certFile, keyFile string
	logger            *slog.Logger

	mu      sync.Mutex
	current *tls.Certificate
	read    time.Time
}

// LoadCertificate reads two PEM files. The logger hears when they cannot be read again.
func LoadCertificate(certFile, keyFile string, logger *slog.Logger) (*Certificate, error) {
	first, err := tls.LoadX509KeyPair(certFile, keyFile)
	if err != nil {
		return nil, err
	}
	return &Certificate{certFile: certFile, keyFile: keyFile, logger: logger, current: &first, read: time.Now()}, nil
}

// Current reads the files again at most once a minute.
func (c *Certificate) Current() *tls.Certificate {
	c.mu.Lock()
	defer c.mu.Unlock()
	if time.Since(c.read) > time.Minute {
		if renewed, err := tls.LoadX509KeyPair(c.certFile, c.keyFile); err == nil {
			c.current = &renewed
		} else {
			c.logger.Warn("cannot read the certificate again; the last one stays", "file", c.certFile, "error", err)
		}
		c.read = time.Now()
	}
	return c.current
}
