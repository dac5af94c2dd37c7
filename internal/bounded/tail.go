package bounded

// A Tail keeps the last Size bytes that are written to it.
type Tail struct {
	Size int

	kept    []byte // up to twice Size, so that each byte is moved about once
	written int64
}

// Write never fails.
func (t *Tail) Write(p []byte) (int, error) {
	t.written += int64(len(p))
	end := p[max(0, len(p)-t.Size):]
	if len(t.kept)+len(end) > 2*t.Size {
		t.kept = append(t.kept[:0], t.Bytes()...)
	}
	t.kept = append(t.kept, end...)
	return len(p), nil
}

// Bytes returns what is kept. It is valid until the next write.
func (t *Tail) Bytes() []byte { return t.kept[max(0, len(t.kept)-t.Size):] }

// Dropped reports whether more was written than is kept.
func (t *Tail) Dropped() bool { return t.written > int64(t.Size) }
