package blobstate

import (
	"fmt"
	"io"
	"os"
)

// A spool lets a stream be read again, by copying what was read to a temporary file. A failure to
// do so matters only to a second reading: a full disk must not keep a state from its bucket.
type spool struct {
	source io.Reader
	read   int64
	file   *os.File
	err    error // why the file lacks some of what was read
}

func newSpool(source io.Reader) *spool {
	s := &spool{source: source}
	s.file, s.err = os.CreateTemp("", "nigari-upload-")
	if s.err == nil {
		// With no name, it is gone even if the process is killed. Windows refuses, and close removes it.
		_ = os.Remove(s.file.Name())
	}
	return s
}

func (s *spool) Read(p []byte) (int, error) {
	n, err := s.source.Read(p)
	s.read += int64(n)
	if s.err == nil {
		_, s.err = s.file.Write(p[:n])
	}
	return n, err
}

// fromTheStart returns the whole stream. Readers that it returned earlier must no longer be used.
func (s *spool) fromTheStart() (io.Reader, error) {
	switch {
	case s.read == 0:
		return s, nil
	case s.err != nil:
		return nil, fmt.Errorf("the bucket asks for the upload again, and no copy of it could be kept: %w", s.err)
	}
	return io.MultiReader(io.NewSectionReader(s.file, 0, s.read), s), nil
}

func (s *spool) close() {
	if s.file != nil {
		_ = s.file.Close()
		_ = os.Remove(s.file.Name())
	}
}
