package install

import (
	"context"
	"encoding/json"
	"fmt"
	"io"
	"net/http"
	"net/url"
	"os"
	"slices"
	"strings"
	"sync"

	"github.com/nigari-dev/nigari/internal/unpack"
)

const maxAnswerBytes = 16 << 20

// A site is one source's way to make requests.
type site struct {
	transport http.RoundTripper
	accept    string
	advice    string // for one whom it refuses
}

// site signs in with the password in base, or else with the token of the first of hosts.
// Those go to hosts and to no other. By default that is base's host.
func (i *Installer) site(c *config, base *url.URL, hosts ...string) site {
	if hosts == nil {
		own, _ := normalHost(base.Host)
		hosts = []string{own}
	}
	host := hosts[0]
	advice := fmt.Sprintf("check the credentials block for %q in the CLI configuration", host)
	if !strings.Contains(host, ":") {
		advice += ", or TF_TOKEN_" + strings.NewReplacer("-", "__", ".", "_").Replace(host)
	}
	return site{advice: advice, transport: &signer{
		next: guard{i, base.Host}, config: c, user: base.User, hosts: hosts,
	}}
}

type signer struct {
	next   http.RoundTripper
	config *config
	user   *url.Userinfo
	hosts  []string // the first names the token

	once  sync.Once
	token string
	err   error
}

func (s *signer) RoundTrip(req *http.Request) (*http.Response, error) {
	if host, ok := normalHost(req.URL.Host); !ok || !slices.Contains(s.hosts, host) {
		return s.next.RoundTrip(req)
	}
	req = req.Clone(req.Context())
	if s.user != nil {
		password, _ := s.user.Password()
		req.SetBasicAuth(s.user.Username(), password)
		return s.next.RoundTrip(req)
	}
	s.once.Do(func() { s.token, s.err = s.config.token(req.Context(), s.hosts[0]) })
	if s.err != nil {
		return nil, fmt.Errorf("%w: %w", errRefused, s.err)
	}
	if s.token != "" {
		req.Header.Set("Authorization", "Bearer "+s.token)
	}
	return s.next.RoundTrip(req)
}

// read returns a small answer, and the URL that it came from in the end.
func (s site) read(ctx context.Context, u *url.URL) (data []byte, final *url.URL, err error) {
	err = s.get(ctx, u, maxAnswerBytes, func(body io.Reader, from *url.URL) (err error) {
		final = from
		data, err = io.ReadAll(body)
		return err
	})
	return data, final, err
}

func (s site) decode(ctx context.Context, u *url.URL, answer any) (final *url.URL, err error) {
	data, final, err := s.read(ctx, u)
	if err != nil {
		return nil, err
	}
	if err := json.Unmarshal(data, answer); err != nil {
		return nil, fmt.Errorf("%s is not the JSON that the protocol describes: %s", shown(u), printable(err.Error()))
	}
	return final, nil
}

// saver returns what writes the archive at u to an empty file.
func (s site) saver(u *url.URL) func(context.Context, *os.File) error {
	return func(ctx context.Context, file *os.File) error {
		return s.get(ctx, u, packageLimits().ArchiveBytes(), func(body io.Reader, _ *url.URL) error {
			if err := file.Truncate(0); err != nil {
				return err
			}
			_, err := io.CopyBuffer(io.NewOffsetWriter(file, 0), body, make([]byte, 256<<10))
			return err
		})
	}
}

// link resolves a URL that an answer holds.
func link(from *url.URL, field, text string) (*url.URL, error) {
	u, err := from.Parse(text)
	if err != nil || text == "" || u.Scheme != "https" && u.Scheme != "http" {
		return nil, fmt.Errorf("%s has no valid %s", shown(from), field)
	}
	return u, nil
}

func tooLarge(u *url.URL, limit int64) error {
	return fmt.Errorf("%w: %s is over %s", ErrTooLarge, shown(u), unpack.Size(limit))
}
