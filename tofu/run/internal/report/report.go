package report

import (
	"bytes"
	"errors"
	"io"
	"maps"
	"slices"
	"strconv"
	"strings"
	"unicode"
	"unicode/utf8"

	"github.com/nigari-dev/nigari/internal/bounded"
	"github.com/nigari-dev/nigari/internal/mask"
	"github.com/nigari-dev/nigari/tofu/cli"
)

// Reporter masks events and passes them on.
type Reporter struct {
	mask     *mask.Masker
	log      io.Writer
	onEvent  func(cli.Event)
	recent   *bounded.Tail       // nil unless it is recording
	printers map[string]*printer // by address
}

// printer masks one provisioner's output as a stream, since OpenTofu cuts a line
// in two when the command pauses in the middle of it.
type printer struct {
	last   cli.Event
	masked bytes.Buffer
	in     io.WriteCloser
}

// New returns a reporter that writes to a log, and to onEvent if that is set.
func New(m *mask.Masker, log io.Writer, onEvent func(cli.Event)) *Reporter {
	return &Reporter{mask: m, log: log, onEvent: onEvent, printers: map[string]*printer{}}
}

// maxRecent is how much of an apply's log its [Leftover] has.
const maxRecent = 2 << 20

// Record keeps the end of the log from now on, until the function that returns it is called.
func (r *Reporter) Record() (stop func() []byte) {
	recent := &bounded.Tail{Size: maxRecent}
	r.recent = recent
	return func() []byte {
		r.recent = nil
		if !recent.Dropped() {
			return recent.Bytes()
		}
		_, lines, _ := bytes.Cut(recent.Bytes(), []byte("\n"))
		return append([]byte("… (the start is left out)\n"), lines...)
	}
}

// Report masks an event and passes it on.
func (r *Reporter) Report(e cli.Event) {
	if e.Diagnostic != nil && IsRescueAdvice(*e.Diagnostic) {
		return
	}
	if e.Kind != cli.EventPrinted {
		if e.Kind != cli.EventProgress {
			r.closePrinter(e.Address)
		}
		r.emit(e)
		return
	}
	p := r.printers[e.Address]
	if p == nil {
		p = new(printer)
		p.in = r.mask.Writer(&p.masked)
		r.printers[e.Address] = p
	}
	p.last = e
	io.WriteString(p.in, e.Printed+"\n") //nolint:errcheck // it writes to memory
	r.drain(p)
}

// Flush passes on what was held back. It ends every command.
func (r *Reporter) Flush() {
	for _, address := range slices.Sorted(maps.Keys(r.printers)) {
		r.closePrinter(address)
	}
}

func (r *Reporter) closePrinter(address string) {
	if p := r.printers[address]; p != nil {
		delete(r.printers, address)
		p.in.Close()
		r.drain(p)
	}
}

func (r *Reporter) drain(p *printer) {
	prefix, ok := strings.CutSuffix(p.last.Message, p.last.Printed)
	if !ok {
		prefix = p.last.Address + ": "
	}
	for line := range strings.Lines(p.masked.String()) {
		e := p.last
		e.Printed = r.mask.String(strings.TrimSuffix(line, "\n"))
		e.Message = prefix + e.Printed
		r.emit(e)
	}
	p.masked.Reset()
}

func (r *Reporter) emit(e cli.Event) {
	e.Address, e.Message, e.Printed = r.clean(e.Address), r.clean(e.Message), r.clean(e.Printed)
	line := e.Message + "\n"
	if e.Diagnostic != nil {
		d := r.cleanDiagnostic(*e.Diagnostic)
		e.Diagnostic, line = &d, "\n"+line+"\n"
	}
	if r.log != nil {
		io.WriteString(r.log, line) //nolint:errcheck // a broken log must not stop an apply
	}
	if r.recent != nil {
		io.WriteString(r.recent, line) //nolint:errcheck // it writes to memory
	}
	if r.onEvent != nil {
		r.onEvent(e)
	}
}

// clean masks s, and spells out what a terminal would act on.
func (r *Reporter) clean(s string) string {
	s = r.mask.String(s)
	if utf8.ValidString(s) && !strings.ContainsFunc(s, unicode.IsControl) {
		return s
	}
	var b strings.Builder
	for _, c := range s {
		switch {
		case c == '\r':
		case unicode.IsControl(c) && c != '\n' && c != '\t':
			b.WriteString(strings.Trim(strconv.QuoteRune(c), "'"))
		default:
			b.WriteRune(c)
		}
	}
	return b.String()
}

func (r *Reporter) cleanDiagnostic(d cli.Diagnostic) cli.Diagnostic {
	for _, text := range []*string{&d.Summary, &d.Detail, &d.Address, &d.File, &d.Context, &d.Source} {
		*text = r.clean(*text)
	}
	d.Values = slices.Clone(d.Values)
	for i, value := range d.Values {
		d.Values[i] = r.clean(value)
	}
	return d
}

// CleanError masks an error, and a [*cli.Error] within it.
func (r *Reporter) CleanError(err error) error {
	if err == nil {
		return nil
	}
	if failed, ok := errors.AsType[*cli.Error](err); ok {
		failed.Output = r.clean(failed.Output)
		for i, d := range failed.Diagnostics {
			failed.Diagnostics[i] = r.cleanDiagnostic(d)
		}
	}
	if text := r.clean(err.Error()); text != err.Error() {
		return &MaskedError{text, err}
	}
	return err
}

// MaskedError can be matched against its cause, but does not give it up to be printed.
type MaskedError struct {
	Text  string
	Cause error
}

func (e *MaskedError) Error() string { return e.Text }

// Is asks the cause, which Unwrap would give away unmasked.
func (e *MaskedError) Is(target error) bool { return errors.Is(e.Cause, target) }

// As is like Is.
func (e *MaskedError) As(target any) bool { return errors.As(e.Cause, target) }

// IsRescueAdvice tells whether a diagnostic is about errored.tfstate. To follow it would be
// wrong: that file is gone with the run's directory, and its state is in the [Leftover].
func IsRescueAdvice(d cli.Diagnostic) bool {
	return d.Summary == "Failed to persist state to backend" || d.Summary == "Failed to create local state file"
}
