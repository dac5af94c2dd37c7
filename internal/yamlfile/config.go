package yamlfile

import (
	"errors"
	"fmt"
	"os"
)

// ReadConfig reads a file of one document, and has check report each field that is wrong. Its errors give
// file and line. holding says what the document is to have, as in "a list of issuers".
func ReadConfig[T any](path, holding string, check func(config T, report func(field string, err error))) (T, error) {
	var config, none T
	f, err := os.Open(path)
	if err != nil {
		return none, err
	}
	defer f.Close()
	data, err := Read(f)
	if err != nil {
		return none, fmt.Errorf("%s: %w", path, err)
	}
	var lines Lines
	documents, faults := Parse(path, data)
	if len(faults) == 0 {
		if len(documents) != 1 {
			return none, fmt.Errorf("%s: expected one document, with %s, but found %d", path, holding, len(documents))
		}
		lines, faults = Decode(documents[0], &config, Options{})
	}
	var errs []error
	for _, fault := range faults {
		errs = append(errs, fmt.Errorf("%s:%d: %s", path, max(1, fault.Line), fault.Message))
	}
	if len(errs) == 0 {
		check(config, func(field string, err error) {
			errs = append(errs, fmt.Errorf("%s:%d: %s: %w", path, max(1, lines[field]), field, err))
		})
	}
	if len(errs) > 0 {
		return none, errors.Join(errs...)
	}
	return config, nil
}
