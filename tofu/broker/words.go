package broker

import (
	"bytes"
	"fmt"
	"os"
	"time"
)

const (
	maxLog   = 4 << 20 // past which a provider's log is emptied
	maxPanic = 8 << 10
)

// words takes a provider's standard error. It is a nameless file: on a pipe, the
// provider would die of its first log line after this process had.
type words struct {
	file *os.File
	stop chan struct{}
}

func newWords(dir string) (*words, error) {
	file, err := createNameless(dir)
	if err != nil {
		return nil, err
	}
	w := &words{file, make(chan struct{})}
	go func() {
		for tick := time.Tick(time.Second); ; {
			select {
			case <-w.stop:
				return
			case <-tick:
				if info, err := file.Stat(); err == nil && info.Size() > maxLog {
					_ = file.Truncate(0) // at worst it stays large
				}
			}
		}
	}()
	return w, nil
}

// close returns the start of the panic, if there was one. The rest is routine, and quotes requests.
func (w *words) close() string {
	close(w.stop)
	defer w.file.Close()
	info, err := w.file.Stat()
	if err != nil {
		return ""
	}
	text := make([]byte, 1+min(info.Size(), maxLog))
	text[0] = '\n'
	_, _ = w.file.ReadAt(text[1:], max(0, info.Size()-maxLog)) // what is not read holds no panic
	for _, start := range []string{"\npanic: ", "\nfatal error: "} {
		if i := bytes.Index(text, []byte(start)); i >= 0 {
			return string(bytes.TrimSpace(text[i:min(len(text), i+maxPanic)]))
		}
	}
	return ""
}

func withWords(err error, words string) error {
	if words == "" {
		return err
	}
	return fmt.Errorf("%w\n%s", err, words)
}

func createNameless(dir string) (*os.File, error) {
	name := randomName(dir, "log-")
	file, err := os.OpenFile(name, os.O_RDWR|os.O_CREATE|os.O_EXCL|os.O_APPEND, 0o600)
	if err == nil {
		os.Remove(name)
	}
	return file, err
}
