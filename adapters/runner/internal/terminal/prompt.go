package terminal

import (
	"bufio"
	"context"
	"io"
	"os"
	"slices"
	"strings"

	"golang.org/x/term"
)

// Prompt puts questions to a person, one at a time.
type Prompt struct {
	// Screen is where the questions show.
	Screen *Screen

	keyboard *os.File
	typed    chan string // of a read that is under way; closed at the end of input
}

// NewPrompt returns a Prompt on the first screen that is a terminal, or nil if nobody
// could both see a question and answer it.
func NewPrompt(input io.Reader, screens ...*Screen) *Prompt {
	keyboard, ok := input.(*os.File)
	i := slices.IndexFunc(screens, func(s *Screen) bool { return s.Terminal })
	if !ok || i < 0 || !term.IsTerminal(int(keyboard.Fd())) {
		return nil
	}
	return &Prompt{Screen: screens[i], keyboard: keyboard}
}

// Ask returns the choice that the person types, in full or by its first letter. What was
// typed before the question showed does not count. The end of input is [io.EOF].
func (p *Prompt) Ask(ctx context.Context, question string, choices ...string) (string, error) {
	for {
		p.forgetTyped()
		p.Screen.Print(p.Screen.Paint(Bold, question) + " [" + strings.Join(choices, "/") + "] ")
		answer, err := p.read(ctx)
		if err != nil {
			p.Screen.Print("\n")
			return "", err
		}
		for _, choice := range choices {
			if strings.EqualFold(answer, choice) || strings.EqualFold(answer, choice[:1]) {
				return choice, nil
			}
		}
	}
}

func (p *Prompt) forgetTyped() {
	if p.typed == nil {
		discardInput(p.keyboard)
	} else if len(p.typed) > 0 {
		p.typed = nil
		discardInput(p.keyboard)
	}
}

// read leaves its goroutine to the next question if ctx ends: a read cannot be cancelled.
func (p *Prompt) read(ctx context.Context) (string, error) {
	if p.typed == nil {
		typed := make(chan string, 1)
		p.typed = typed
		go func() {
			if line, err := bufio.NewReader(p.keyboard).ReadString('\n'); err == nil {
				typed <- line
			} else {
				close(typed)
			}
		}()
	}
	select {
	case <-ctx.Done():
		return "", context.Cause(ctx)
	case line, ok := <-p.typed:
		if !ok {
			return "", io.EOF
		}
		p.typed = nil
		return strings.TrimSpace(line), nil
	}
}
