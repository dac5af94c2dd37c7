package modsource

import (
	"crypto/md5"
	"crypto/sha1"
	"crypto/sha256"
	"crypto/sha512"
	"encoding/hex"
	"errors"
	"fmt"
	"hash"
	"net/url"
	"slices"
	"strconv"
	"strings"
)

// formats are the archives that hold a directory, by their extensions.
var formats = []string{"zip", "tar.gz", "tgz", "tar.bz2", "tar.tbz2", "tbz2", "tar.xz", "txz", "tar"}

func (a *Address) readWeb(source string) error {
	a.Kind, a.Base = Web, source
	return a.readURL(source)
}

// readURL sets the URL, less the arguments that say how to treat what it serves.
func (a *Address) readURL(source string) error {
	u, err := url.Parse(source + "?" + a.Query)
	if err != nil || u.Scheme != "https" && u.Scheme != "http" || normal(u.Host) == "" {
		return errors.New("its URL must have the form https://HOST/PATH")
	}
	a.URL, a.Host = u, normal(u.Host)
	if i := slices.IndexFunc(formats, func(format string) bool { return strings.HasSuffix(u.Path, "."+format) }); i >= 0 {
		a.Format = formats[i]
	}
	// The other arguments stay as they are spelt, since a signature may cover them.
	var others []string
	for argument := range strings.SplitSeq(u.RawQuery, "&") {
		key, value, _ := strings.Cut(argument, "=")
		value, _ = url.QueryUnescape(value)
		switch key {
		case "archive":
			err = a.readFormat(value)
		case "checksum":
			a.Checksum, err = parseChecksum(value)
		default:
			others = append(others, argument)
		}
		if err != nil {
			return err
		}
	}
	u.RawQuery, u.ForceQuery = strings.Join(others, "&"), false
	if a.Checksum.New != nil && a.Format == "" {
		return errors.New("only an archive has a checksum; name its format, as in ?archive=zip")
	}
	return nil
}

func (a *Address) readFormat(format string) error {
	if isArchive, err := strconv.ParseBool(format); err == nil && !isArchive {
		format = ""
	} else if !slices.Contains(formats, format) {
		return fmt.Errorf("?archive=%.20q is none of %s", format, strings.Join(formats, ", "))
	}
	a.Format = format
	return nil
}

// A Checksum is what ?checksum= gives. New is nil if there is none.
type Checksum struct {
	New func() hash.Hash
	Hex string
}

// parseChecksum reads [ALGORITHM:]HEX.
func parseChecksum(text string) (Checksum, error) {
	algorithm, digits, named := strings.Cut(strings.ToLower(text), ":")
	if !named {
		digits = algorithm
	}
	sum, err := hex.DecodeString(digits)
	for name, newHash := range map[string]func() hash.Hash{"md5": md5.New, "sha1": sha1.New, "sha256": sha256.New, "sha512": sha512.New} {
		if err == nil && len(sum) == newHash().Size() && (!named || name == algorithm) {
			return Checksum{newHash, digits}, nil
		}
	}
	return Checksum{}, errors.New("its ?checksum must be md5:, sha1:, sha256: or sha512: and the sum in hexadecimal digits")
}
