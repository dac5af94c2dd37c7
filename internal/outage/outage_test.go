package outage_test

import (
	"context"
	"errors"
	"io"
	"log/slog"
	"strings"
	"testing"
	"testing/iotest"
	"testing/synctest"
	"time"

	"github.com/google/go-cmp/cmp"

	"github.com/nigari-dev/nigari/internal/outage"
	"github.com/nigari-dev/nigari/state"
)

var errDown = errors.New("down")

// process uses a store that can fail, and logs what does.
type process struct {
	state.Backend
	t                     *testing.T
	store                 *state.Store
	logger                *slog.Logger
	log                   strings.Builder
	readsFail, writesFail bool
}

func (p *process) List(ctx context.Context, prefix, after string, limit int) ([]state.Object, error) {
	if p.readsFail {
		return nil, errDown
	}
	return p.Backend.List(ctx, prefix, after, limit)
}

func (p *process) Create(ctx context.Context, name string, content io.Reader) error {
	if p.writesFail {
		return errDown
	}
	return p.Backend.Create(ctx, name, content)
}

func start(t *testing.T, level slog.Level) *process {
	p := &process{Backend: state.NewMemory(), t: t}
	var err error
	if p.store, err = state.Open(t.Context(), p, state.Options{Create: true}); err != nil {
		t.Fatal(err)
	}
	brief := func(_ []string, a slog.Attr) slog.Attr {
		if a.Key == slog.TimeKey || a.Key == "error" {
			return slog.Attr{}
		}
		return a
	}
	p.logger = outage.Logger(outage.Logger(slog.New(slog.NewTextHandler(&p.log, &slog.HandlerOptions{Level: level, ReplaceAttr: brief}))))
	return p
}

// work writes and reads once a second.
func (p *process) work(seconds int) {
	for range seconds {
		if err := p.store.PutBlob(p.t.Context(), time.Now().Format("150405"), strings.NewReader("")); err != nil {
			p.logger.With("part", "writer").Warn("no write", "error", err)
		}
		p.read()
	}
}

func (p *process) read() {
	if _, err := p.store.Blobs(p.t.Context(), "", "", 1); err != nil {
		p.logger.Error("no read", "error", outage.Reword(err, "masked"))
	}
	time.Sleep(time.Second)
}

func TestAnOutageIsLoggedOnceAndSoIsItsEnd(t *testing.T) {
	const begins = `level=WARN msg="the store cannot be used: no write" part=writer`
	ends := func(facts string) string { return `level=WARN msg="the store is back" ` + facts }
	for name, c := range map[string]struct {
		level slog.Level
		story func(*process)
		want  []string
	}{
		"everything fails": {slog.LevelInfo, func(p *process) {
			p.readsFail, p.writesFail = true, true
			p.work(30)
			p.readsFail, p.writesFail = false, false
			p.read()
		}, []string{begins, ends("after=30s omitted=59")}},
		"reads go on": {slog.LevelInfo, func(p *process) {
			p.writesFail = true
			p.work(30)
			p.writesFail = false
			p.work(2)
		}, []string{begins, ends("after=30s omitted=29")}},
		"it comes and goes": {slog.LevelInfo, func(p *process) {
			for range 20 {
				p.writesFail = !p.writesFail
				p.work(1)
			}
			p.work(100)
		}, []string{begins, ends("after=1s omitted=0"), begins, ends("after=1m16s omitted=8")}},
		"the store is gone": {slog.LevelInfo, func(p *process) {
			there := p.Backend
			p.Backend = state.NewMemory()
			p.work(5)
			p.Backend = there
			p.work(1)
		}, []string{begins, ends("after=5s omitted=4")}},
		"debugging shows all": {slog.LevelDebug, func(p *process) {
			p.writesFail = true
			p.work(2)
		}, []string{begins, `level=DEBUG msg="no write" part=writer`}},
		"other failures pass": {slog.LevelInfo, func(p *process) {
			p.logger.Warn("bad upload", "error", p.store.PutBlob(p.t.Context(), "a", iotest.ErrReader(errDown)))
			p.writesFail = true
			p.work(1)
			p.logger.Warn("as text", "error", p.store.PutBlob(p.t.Context(), "a", strings.NewReader("")).Error())
		}, []string{`level=WARN msg="bad upload"`, begins, `level=WARN msg="as text"`}},
	} {
		synctest.Test(t, func(t *testing.T) {
			p := start(t, c.level)
			c.story(p)
			if diff := cmp.Diff(c.want, strings.Split(strings.TrimSpace(p.log.String()), "\n")); diff != "" {
				t.Errorf("%s (-want +got):\n%s", name, diff)
			}
		})
	}
}
