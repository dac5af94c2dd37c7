// Package manifest defines the kinds that users write, and reads and checks them.
//
// [Load] reads files and folders, and [Parse] one file's bytes. They report every
// fault that the files alone can show, all at once, each with its file and line.
// Whether a reference leads anywhere is for the caller to check; [Workspace.Errorf]
// and its like place such a fault in the same way. No fault quotes a Secret's value.
//
// Every kind survives encoding/json exactly, and equal objects give equal bytes.
// Read untrusted input with Parse, since encoding/json checks nothing.
//
// # Files
//
// A file is YAML or JSON, in UTF-8, UTF-16 or UTF-32, with any line ends. It
// holds any number of documents, each an object, a list of objects or a
// Kubernetes List. Anchors and merge keys work within a document. Status, and
// the metadata that Kubernetes adds, are accepted and dropped.
//
// A field that holds text takes a scalar as it was typed, so tag: 1.10 and
// name: 007 need no quotes. In a free-form [Value], an unquoted scalar is a number
// only if that number prints back as it was typed, a bool only if it is true or
// false, and null only if it is null, ~ or nothing. Anything else is text, which
// OpenTofu converts where a variable is a number. In JSON, a number is a number.
//
// # Limits
//
// A file may have 8 MiB, a million lines and values, and 100 levels of nesting.
// With its aliases expanded it may have a million values and 32 MiB of text.
// Past these it is refused at once; below them, cost is linear. Reading a file
// stops after 1,000 faults. A .tfvars file may have 1 MiB, 10,000 operators and
// 5,000 lines in one string, and no loop or condition.
package manifest
