package outputs_test

import (
	"encoding/binary"
	"errors"
	"fmt"
	"io"
	"runtime"
	"strings"
	"testing"
	"testing/iotest"
	"unicode/utf16"

	"github.com/zclconf/go-cty/cty"

	"github.com/nigari-dev/nigari/outputs"
)

const smallState = `{
  "outputs": {"o": {"type": "string", "value": "Zürich 🌱", "deprecated": "soon"}},
  "resources": [{"instances": [{"attributes": {"outputs": "\"}]", "n": -1.5e3}}]}],
  "lineage": "l", "serial": 18446744073709551615, "version": 4
}`

func inUTF16(order binary.AppendByteOrder, text string) string {
	var data []byte
	for _, unit := range utf16.Encode([]rune("\ufeff" + text)) {
		data = order.AppendUint16(data, unit)
	}
	return string(data)
}

func TestOrdinaryFilesReadLikeCleanOnes(t *testing.T) {
	want := &outputs.State{Serial: 1<<64 - 1, Lineage: "l", Outputs: outputs.Set{"o": {Value: cty.StringVal("Zürich 🌱"), Deprecated: "soon"}}}
	for _, document := range []string{
		smallState, "\ufeff" + strings.ReplaceAll(smallState, "\n", "\r\n"),
		inUTF16(binary.LittleEndian, smallState), inUTF16(binary.BigEndian, smallState),
	} {
		same(t, want, must(outputs.FromState(strings.NewReader(document))).or(t))
		same(t, want, must(outputs.FromState(iotest.DataErrReader(iotest.OneByteReader(strings.NewReader(document))))).or(t))
	}
}

func TestStateWithoutOutputsHasAnEmptySet(t *testing.T) {
	for _, document := range []string{`{"version":4}`, `{"version":4,"outputs":null,"serial":null,"lineage":null}`} {
		same(t, &outputs.State{Outputs: outputs.Set{}}, must(outputs.FromState(strings.NewReader(document))).or(t))
	}
}

func TestFailuresCanBeToldApart(t *testing.T) {
	for document, want := range map[string]error{
		`{"serial":1,"meta":{},"encrypted_data":"AA==","encryption_version":"v0"}`: outputs.ErrEncrypted,
		`{"version":3,"modules":[]}`:                              outputs.ErrUnsupported,
		`{"outputs":{"o":"of another shape"},"version":5}`:        outputs.ErrUnsupported,
		`{"version":4,"resources":` + strings.Repeat("[", 20_000): outputs.ErrTooLarge,
		`<?xml version="1.0"?><Error/>`:                           outputs.ErrUnreadable,
		`{"format_version":"1.0","values":{}}`:                    outputs.ErrUnreadable,
		`{"version":"4"}`:                                         outputs.ErrUnreadable,
		`{"version":4,"serial":-1}`:                               outputs.ErrUnreadable,
		`{"version":4,"lineage":1}`:                               outputs.ErrUnreadable,
		`{"version":4,"outputs":[]}`:                              outputs.ErrUnreadable,
		`{"version":4,"outputs":{},"outputs":{}}`:                 outputs.ErrUnreadable,
		`{"version":4,"resources":[}}`:                            outputs.ErrUnreadable,
		`{"version":4}{"version":4}`:                              outputs.ErrUnreadable,
		inUTF16(binary.BigEndian, `{"version":4}`) + "\x00":       outputs.ErrUnreadable,
	} {
		_, err := outputs.FromState(strings.NewReader(document))
		if !errors.Is(err, want) {
			t.Fatalf("%.60s: got %v, want %v", document, err, want)
		}
		checkRead(t, nil, err)
	}
}

func TestStateCutShortIsUnreadableUnlessTheReaderFailed(t *testing.T) {
	for i := range len(smallState) + 1 {
		if _, err := outputs.FromState(strings.NewReader(smallState[:i])); i < len(smallState) && !errors.Is(err, outputs.ErrUnreadable) {
			t.Fatalf("cut at %d: %v", i, err)
		}
		_, err := outputs.FromState(io.MultiReader(strings.NewReader(smallState[:i]), iotest.ErrReader(io.ErrUnexpectedEOF)))
		if !errors.Is(err, io.ErrUnexpectedEOF) || errors.Is(err, outputs.ErrUnreadable) {
			t.Fatalf("failed at %d: %v", i, err)
		}
	}
}

// generated streams head, at least size bytes of filler, and tail.
func generated(head, filler, tail string, size int) io.Reader {
	block := strings.Repeat(filler, 1+(64<<10)/len(filler))
	parts := []io.Reader{strings.NewReader(head)}
	for ; size > 0; size -= len(block) {
		parts = append(parts, strings.NewReader(block))
	}
	return io.MultiReader(append(parts, strings.NewReader(tail))...)
}

var largeStates = []struct{ name, head, filler, tail string }{
	{"many-resources", `{"version":4,"outputs":` + oneOutput(`"bool"`, `true`) + `,"resources":[`, `
    {
      "mode": "managed", "type": "terraform_data", "name": "server",
      "instances": [{"schema_version": 0, "attributes": {"id": "7c9e6679-7425-40de-944b-e07fc1f90ae7", "size": 20, "tags": null}}]
    },`, `{}]}`},
	{"one-string-before-the-outputs", `{"resources":[{"user_data":"`, `#!/bin/sh\necho \"\u003chello\u003e\" and so on`, `"}],"version":4,"outputs":` + oneOutput(`"bool"`, `true`) + `}`},
}

func TestResourcesAreNotHeldInMemory(t *testing.T) {
	for _, shape := range largeStates {
		r := generated(shape.head, shape.filler, shape.tail, 4<<20)
		var before, after runtime.MemStats
		runtime.ReadMemStats(&before)
		state := must(outputs.FromState(r)).or(t)
		runtime.ReadMemStats(&after)
		same(t, outputs.Set{"o": {Value: cty.True}}, state.Outputs)
		if allocated := after.TotalAlloc - before.TotalAlloc; allocated > 1<<20 {
			t.Errorf("%s: allocated %d bytes", shape.name, allocated)
		}
	}
}

func TestOutputsOverTheSizeLimitAreRefusedBeforeTheirEnd(t *testing.T) {
	r := generated(`{"version":4,"outputs":{"o":{"value":"`, "a", "", 65<<20)
	_, err := outputs.FromState(io.MultiReader(r, iotest.ErrReader(errors.New("read to the end"))))
	same(t, `state too large: output "o": more than 64 MiB of text`, err.Error())
}

// B/op counts all that was ever allocated, and so bounds the peak from above.
func BenchmarkFromState100MB(b *testing.B) {
	const size = 100 << 20
	for _, shape := range largeStates {
		b.Run(shape.name, func(b *testing.B) {
			b.ReportAllocs()
			b.SetBytes(size)
			for b.Loop() {
				same(b, 1, len(must(outputs.FromState(generated(shape.head, shape.filler, shape.tail, size))).or(b).Outputs))
			}
		})
	}
}

// The time and memory for each byte should not rise with the size.
func BenchmarkFromJSON(b *testing.B) {
	for _, size := range []int{100 << 10, 1 << 20, 10 << 20} {
		b.Run(fmt.Sprint(size>>10, "KiB"), func(b *testing.B) {
			b.ReportAllocs()
			b.SetBytes(int64(size))
			for b.Loop() {
				must(outputs.FromJSON(generated(`{"o":{"type":["list",["object",{"id":"string","size":"number"}]],"value":[`,
					`{"id":"7c9e6679-7425-40de-944b-e07fc1f90ae7","size":20.5},`, `null]}}`, size))).or(b)
			}
		})
	}
}

func FuzzFromState(f *testing.F) {
	f.Add(smallState)
	f.Add(inUTF16(binary.LittleEndian, smallState))
	f.Add(`{"encrypted_data":""}`)
	f.Fuzz(func(t *testing.T, document string) {
		state, err := outputs.FromState(strings.NewReader(document))
		if err != nil {
			state = &outputs.State{}
		}
		checkRead(t, state.Outputs, err)
	})
}
