// Package yamlfile reads the YAML and JSON that people write into Go structs.
//
// [Parse] turns a file into trees that keep each scalar as it was typed, and
// [Decode] fills a struct from a tree. Both report every fault with its line,
// and neither quotes a value, since any value may be a secret. [Encode] writes
// YAML that reads back the same.
//
// An unquoted YAML scalar is a number only if that number prints back as it was
// typed, a bool only if it is true or false, and null only if it is null, ~ or
// nothing. So 1.10, 007, 1e3, no and 2027-01-01 are text.
//
// In a free-form value, True, TRUE, False, FALSE, Null and NULL are also what YAML 1.2 makes
// of them. [Node.Spelling] keeps their text.
package yamlfile
