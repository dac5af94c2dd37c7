package dircache

import (
	"os"
	"path/filepath"
)

// Note returns what [Entry.SetNote] stored under key.
func (e *Entry) Note(key string) (text string, ok bool) {
	data, err := os.ReadFile(e.notePath(key))
	return string(data), err == nil
}

// SetNote stores a small text beside the content, for as long as the entry lasts.
// Only an empty text, or one set while the entry is filled, is safe from being read in part.
func (e *Entry) SetNote(key, text string) error {
	if old, ok := e.Note(key); ok && old == text {
		return nil
	}
	if err := os.MkdirAll(filepath.Join(e.dir, "notes"), 0o700); err != nil {
		return err
	}
	return os.WriteFile(e.notePath(key), []byte(text), 0o600)
}

// DeleteNote removes a note, if there is one.
func (e *Entry) DeleteNote(key string) error { return os.RemoveAll(e.notePath(key)) }

func (e *Entry) notePath(key string) string { return filepath.Join(e.dir, "notes", hash(key)) }
