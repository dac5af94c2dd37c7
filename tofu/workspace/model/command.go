package model

import (
	"io"
)

// Command is a program to run by hand, with its streams.
type Command struct {
	Args           []string
	Stdin          io.Reader
	Stdout, Stderr io.Writer
}
