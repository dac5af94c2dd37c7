package state

import (
	"bytes"
	"crypto/aes"
	"crypto/cipher"
	"crypto/hmac"
	"crypto/rand"
	"crypto/sha256"
	"encoding/binary"
	"encoding/hex"
	"fmt"
	"hash"
	"io"
	"strconv"
	"strings"
)

// Every object is a header line and a payload. Under key 0 the payload is plain and a
// checksum follows it. Under any other it is in AES-GCM chunks, of which the last is short.
// Either way it is bound to the object's name.
const (
	// format is what is written. Every earlier one is read.
	format      = 3
	magic       = "nigari/"
	headerSize  = len("nigari/1 key=000000 nonce=\n") + 2*nonceSize
	nonceSize   = 16
	trailerSize = 2*sha256.Size + 2
	chunkSize   = 64 << 10
	tagSize     = 16
)

// A dataKey encrypts objects. The zero dataKey leaves them plain.
type dataKey struct {
	Number int    `json:"number"`
	Secret []byte `json:"secret,omitempty"`
}

// A header names an object's key. Its nonce tells one writer's object from another's.
type header struct {
	format int
	key    int
	nonce  string
}

func newHeader(key dataKey) header {
	return header{format, key.Number, hex.EncodeToString(random(nonceSize))}
}

func random(n int) []byte {
	b := make([]byte, n)
	rand.Read(b)
	return b
}

func (h header) String() string {
	return fmt.Sprintf("%s%d key=%06d nonce=%s\n", magic, h.format, h.key, h.nonce)
}

func readHeader(r io.Reader, o Object) (header, error) {
	buf := make([]byte, max(0, min(o.Size, int64(headerSize))))
	if _, err := io.ReadFull(r, buf); err != nil {
		return header{}, fmt.Errorf("reading %s: %w", o.Name, err)
	}
	version, rest, _ := strings.Cut(strings.TrimPrefix(string(buf), magic), " ")
	n, _ := strconv.Atoi(version)
	if n > format && bytes.HasPrefix(buf, []byte(magic)) {
		return header{}, fmt.Errorf("%s has format %d, %w; this one reads up to format %d: upgrade", o.Name, n, ErrNewerFormat, format)
	}
	key, nonce, _ := strings.Cut(strings.TrimPrefix(rest, "key="), " nonce=")
	number, _ := strconv.ParseUint(key, 10, 30)
	h := header{n, int(number), strings.TrimSuffix(nonce, "\n")}
	if n < 1 || len(buf) < headerSize || h.String() != string(buf) {
		return header{}, &CorruptError{Object: o.Name, Reason: "has no valid header"}
	}
	return h, nil
}

// payloadSize is negative for a size that no object has.
func payloadSize(key int, size int64) int64 {
	size -= int64(headerSize)
	if key == 0 {
		return size - trailerSize
	}
	last := size%(chunkSize+tagSize) - tagSize
	if last < 0 {
		return -1
	}
	return size/(chunkSize+tagSize)*chunkSize + last
}

// An envelope protects one object's payload, chunk by chunk.
type envelope struct {
	sum    hash.Hash   // if plain
	aead   cipher.AEAD // if encrypted
	chunks uint64
}

func newEnvelope(key dataKey, h header, name string) (envelope, error) {
	context := []byte(h.String() + name + "\n")
	if key.Number == 0 {
		sum := sha256.New()
		sum.Write(context)
		return envelope{sum: sum}, nil
	}
	block, err := aes.NewCipher(mac(key.Secret, context))
	if err != nil {
		return envelope{}, err
	}
	aead, err := cipher.NewGCM(block)
	return envelope{aead: aead}, err
}

func mac(key, data []byte) []byte {
	h := hmac.New(sha256.New, key)
	h.Write(data)
	return h.Sum(nil)
}

func (e *envelope) nextNonce() []byte {
	e.chunks++
	return binary.BigEndian.AppendUint64(make([]byte, 4, 12), e.chunks-1)
}

func (e *envelope) trailer() []byte {
	return fmt.Appendf(nil, "\n%x\n", e.sum.Sum(nil))
}

// A sealer reads a payload and yields the object.
type sealer struct {
	envelope
	payload io.Reader
	buf     bytes.Buffer
	ready   []byte
	err     error
}

func seal(key dataKey, h header, name string, payload io.Reader) io.Reader {
	e, err := newEnvelope(key, h, name)
	return &sealer{envelope: e, payload: payload, ready: []byte(h.String()), err: err}
}

func (s *sealer) Read(p []byte) (int, error) {
	for len(s.ready) == 0 {
		if s.err != nil {
			return 0, s.err
		}
		s.fill()
	}
	n := copy(p, s.ready)
	s.ready = s.ready[n:]
	return n, nil
}

func (s *sealer) fill() {
	s.buf.Reset()
	_, s.err = io.CopyN(&s.buf, s.payload, chunkSize)
	last := s.err == io.EOF //nolint:errorlint // only io.EOF itself ends a stream
	if s.err != nil && !last {
		return
	}
	s.buf.Grow(trailerSize)
	s.ready = s.buf.Bytes()
	if s.aead != nil {
		s.ready = s.aead.Seal(s.ready[:0], s.nextNonce(), s.ready, nil)
		return
	}
	s.sum.Write(s.ready)
	if last {
		s.ready = append(s.ready, s.trailer()...)
	}
}

// An unsealer reads an object past its header and yields the payload. It
// verifies the whole before it gives out the last chunk.
type unsealer struct {
	envelope
	object     io.Reader
	name       string
	left       int64
	buf, ready []byte
	err        error
}

func unseal(key dataKey, h header, o Object, r io.Reader) (*unsealer, error) {
	size := payloadSize(h.key, o.Size)
	if size < 0 {
		return nil, &CorruptError{Object: o.Name, Reason: "is truncated"}
	}
	e, err := newEnvelope(key, h, o.Name)
	buf := make([]byte, min(size, chunkSize)+trailerSize)
	return &unsealer{envelope: e, object: r, name: o.Name, left: size, buf: buf}, err
}

func (u *unsealer) Read(p []byte) (int, error) {
	for len(u.ready) == 0 {
		if u.err != nil {
			return 0, u.err
		}
		u.ready, u.err = u.next()
	}
	n := copy(p, u.ready)
	u.ready = u.ready[n:]
	return n, nil
}

func (u *unsealer) next() (chunk []byte, err error) {
	n := int(min(u.left, chunkSize))
	u.left -= int64(n)
	last, extra := n < chunkSize, tagSize
	if u.aead == nil {
		last, extra = u.left == 0, 0
		if last {
			extra = trailerSize
		}
	}
	raw := u.buf[:n+extra]
	if _, err := io.ReadFull(u.object, raw); err != nil {
		if err == io.EOF {
			err = io.ErrUnexpectedEOF
		}
		return nil, fmt.Errorf("reading %s: %w", u.name, err)
	}
	intact := true
	if u.aead != nil {
		_, err := u.aead.Open(raw[:0], u.nextNonce(), raw, nil)
		intact = err == nil
	} else if u.sum.Write(raw[:n]); last {
		intact = bytes.Equal(raw[n:], u.trailer())
	}
	switch {
	case !intact:
		return nil, &CorruptError{Object: u.name, Reason: "fails its checksum: it was truncated or altered"}
	case last:
		return raw[:n], io.EOF
	}
	return raw[:n], nil
}

// all returns the whole payload in one allocation. It refuses one past limit unread.
func (u *unsealer) all(limit int64) ([]byte, error) {
	if u.left > limit {
		return nil, &CorruptError{Object: u.name, Reason: "is larger than it was written"}
	}
	if u.left < chunkSize {
		data, err := u.next()
		if data == nil {
			return nil, err
		}
		return data[:len(data):len(data)], nil
	}
	data := make([]byte, u.left)
	if _, err := io.ReadFull(u, data); err != nil {
		return nil, err
	}
	_, err := io.Copy(io.Discard, u)
	return data, err
}
