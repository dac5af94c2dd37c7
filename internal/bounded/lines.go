// Package bounded reads and keeps text of any length in a fixed amount of memory.
package bounded

import (
	"bufio"
	"bytes"
	"errors"
	"io"
)

// A Line is one line of a stream.
type Line struct {
	// Text is the line without its end, or only its start if it is Cut. It is valid until the next line is read.
	Text []byte
	Cut  bool
	// Offset and Size say where the whole of it lies in the stream, with its end.
	Offset, Size int64
}

// Lines calls visit for each line of r, and cuts those that are longer than limit, their end included.
func Lines(r io.Reader, limit int, visit func(Line)) error {
	var line Line
	reader := bufio.NewReaderSize(r, 32<<10)
	for {
		part, err := reader.ReadSlice('\n')
		line.Text = append(line.Text, part[:min(len(part), limit-len(line.Text))]...)
		line.Size += int64(len(part))
		if errors.Is(err, bufio.ErrBufferFull) {
			continue
		}
		if line.Size > 0 {
			line.Text, line.Cut = bytes.TrimRight(line.Text, "\r\n"), line.Size > int64(limit)
			visit(line)
		}
		if errors.Is(err, io.EOF) {
			return nil
		} else if err != nil {
			return err
		}
		line = Line{Text: line.Text[:0], Offset: line.Offset + line.Size}
	}
}
