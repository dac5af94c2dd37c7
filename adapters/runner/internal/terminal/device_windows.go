package terminal

import (
	"os"

	"golang.org/x/sys/windows"
)

// takesEscapes asks the console to act on escape codes, and reports whether it will.
func takesEscapes(console *os.File) bool {
	var mode uint32
	handle := windows.Handle(console.Fd())
	return windows.GetConsoleMode(handle, &mode) == nil &&
		windows.SetConsoleMode(handle, mode|windows.ENABLE_VIRTUAL_TERMINAL_PROCESSING) == nil
}

// discardInput drops what was typed and not yet read.
func discardInput(keyboard *os.File) {
	_ = windows.FlushConsoleInputBuffer(windows.Handle(keyboard.Fd()))
}
