package module

import (
	"context"
	"crypto/sha256"
	"errors"
	"fmt"
	"io"
	"net/url"
	"os"
	"regexp"
	"strings"

	"golang.org/x/net/html"

	"github.com/nigari-dev/nigari/internal/download"
)

// sourceHeader is where a registry or a page names another source.
const sourceHeader = "X-Terraform-Get"

// relative matches a source that is a URL from the answer that names it.
var relative = regexp.MustCompile(`^\.{0,2}/`)

// splitQuery leaves the "?" with the query.
func splitQuery(source string) (before, query string) {
	before, _, _ = strings.Cut(source, "?")
	return before, source[len(before):]
}

// askPage asks a URL that is no archive's for the source that it stands for.
func (r *retrieval) askPage(ctx context.Context, page *location) (*location, error) {
	u := *page.URL
	u.RawQuery = strings.TrimPrefix(u.RawQuery+"&terraform-get=1", "&")
	var source string
	var from *url.URL
	err := r.site(page).Get(ctx, &u, r.limits().ArchiveBytes(), func(a download.Answer) (err error) {
		source, from = a.Header.Get(sourceHeader), a.URL
		if source == "" {
			source, err = sourceInPage(io.LimitReader(a.Body, download.MaxAnswerBytes))
		}
		return err
	})
	if err != nil {
		return nil, err
	}
	if source == "" {
		return nil, fmt.Errorf("%s names no source in %s; if it is an archive, name its format, as in ?archive=zip", download.Shown(from), sourceHeader)
	}
	next, err := r.follow(from, source, page.Dir)
	return &location{Address: next, version: page.version}, err
}

// sourceInPage returns the content of <meta name="terraform-get">, if the page's head has one.
func sourceInPage(page io.Reader) (string, error) {
	tokens := html.NewTokenizer(page)
	for tokens.Next() != html.ErrorToken {
		switch token := tokens.Token(); {
		case token.Type == html.StartTagToken && token.Data == "body":
			return "", nil
		case token.Data == "meta":
			attributes := map[string]string{}
			for _, a := range token.Attr {
				attributes[a.Key] = a.Val
			}
			if attributes["name"] == "terraform-get" && attributes["content"] != "" {
				return attributes["content"], nil
			}
		}
	}
	if err := tokens.Err(); !errors.Is(err, io.EOF) {
		return "", err
	}
	return "", nil
}

// downloadArchive returns the key of the archive's tree in the cache. It reads no
// further than the header of an archive whose ETag shows that it is there already.
func (r *retrieval) downloadArchive(ctx context.Context, at *location) (key string, err error) {
	file, discard, err := r.spool()
	if err != nil {
		return "", err
	}
	defer discard()
	cached := false
	err = r.site(at).Get(ctx, at.URL, r.limits().ArchiveBytes(), func(a download.Answer) error {
		key = ""
		if etag := a.Header.Get("ETag"); strings.HasPrefix(etag, `"`) {
			key = r.treeKey(at, etag, a.Header.Get("Last-Modified"))
			cached = r.hasTree(ctx, key)
			if cached {
				return nil
			}
		}
		return a.SaveTo(file)
	})
	if err != nil || cached {
		return key, err
	}
	if key == "" {
		sum, err := sumOf(file, sha256.New)
		if err != nil {
			return "", err
		}
		key = r.treeKey(at, sum)
	}
	return key, r.unpackArchive(ctx, key, at, file)
}

// spool returns a file for a download, on the cache's disk. Where the system allows, no kill can leave it behind.
func (r *retrieval) spool() (file *os.File, discard func(), err error) {
	if err := os.MkdirAll(r.options.CacheDir, 0o700); err != nil {
		return nil, nil, fmt.Errorf("making the cache: %w", err)
	}
	if file, err = os.CreateTemp(r.options.CacheDir, "download-"); err != nil {
		return nil, nil, err
	}
	_ = os.Remove(file.Name())
	return file, func() {
		_ = file.Close()
		_ = os.Remove(file.Name())
	}, nil
}
