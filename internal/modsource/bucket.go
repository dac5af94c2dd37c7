package modsource

import (
	"cmp"
	"errors"
	"fmt"
	"net/url"
	"regexp"
	"strings"
)

// An Object is one in a bucket, or the prefix of several.
type Object struct {
	Scheme      string // "s3" or "gs"
	Bucket, Key string
	// Version is S3's version of the object, or Google's generation.
	Version string
	// Region is S3's, and Endpoint is set for a server that is not Amazon's.
	Region, Endpoint string
}

var (
	// amazonHost is [BUCKET.]s3[-REGION|.REGION].amazonaws.com.
	amazonHost = regexp.MustCompile(`^(?:(.+)\.)?s3(?:\.dualstack)?(?:[.-]([a-z0-9-]+))?\.amazonaws\.com(?:\.cn)?$`)
	bucketName = regexp.MustCompile(`^[a-zA-Z0-9][\w.-]*$`)
	regionName = regexp.MustCompile(`^[\w-]+$`)
	gcsPath    = regexp.MustCompile(`^storage/[^/]+/(.*)$`)
	generation = regexp.MustCompile(`^\d{0,18}$`)

	errS3  = errors.New("a source in S3 has the form s3::https://BUCKET.s3.REGION.amazonaws.com/KEY, or s3::https://HOST/BUCKET/KEY")
	errGCS = errors.New("a source in Google Cloud Storage has the form gcs::https://www.googleapis.com/storage/v1/BUCKET/OBJECT")
)

func (a *Address) readBucket(getter, source string) error {
	a.Kind, a.Base = Bucket, getter+"::"+source
	malformed, read := errS3, a.readS3
	if getter == "gcs" {
		malformed, read = errGCS, a.readGCS
	}
	if !strings.HasPrefix(source, "http") {
		return malformed
	}
	// A generation follows a #, which the query must not be put after.
	source, fragment, _ := strings.Cut(source, "#")
	if err := a.readURL(source); err != nil {
		return err
	}
	a.Object.Version = cmp.Or(fragment, a.URL.Fragment)
	if err := read(); err != nil {
		return err
	}
	if !bucketName.MatchString(a.Object.Bucket) || strings.Trim(a.Object.Key, "/") == "" {
		return malformed
	}
	if a.Object.Version != "" && a.Format == "" {
		return errors.New("only an archive in a bucket has a version")
	}
	return nil
}

func (a *Address) readS3() error {
	o, query := &a.Object, a.URL.Query()
	for key := range query {
		if key != "region" && key != "version" && !strings.HasPrefix(key, "aws_access_") {
			return fmt.Errorf("unknown argument %.40q; an s3:: source takes region, version, archive and checksum", key)
		}
	}
	o.Scheme, o.Version, o.Key = "s3", query.Get("version"), strings.TrimPrefix(a.URL.Path, "/")
	if amazon := amazonHost.FindStringSubmatch(a.Host); amazon != nil {
		o.Bucket, o.Region = amazon[1], amazon[2]
	} else {
		o.Endpoint = a.URL.Scheme + "://" + a.URL.Host
	}
	if o.Bucket == "" {
		o.Bucket, o.Key, _ = strings.Cut(o.Key, "/")
	}
	o.Region = cmp.Or(o.Region, query.Get("region"), "us-east-1")
	if !regionName.MatchString(o.Region) {
		return errS3
	}
	return nil
}

func (a *Address) readGCS() error {
	match := gcsPath.FindStringSubmatch(strings.TrimPrefix(a.URL.Path, "/"))
	if match == nil || !strings.HasSuffix(a.Host, ".googleapis.com") || a.URL.RawQuery != "" || !generation.MatchString(a.Object.Version) {
		return errGCS
	}
	a.Object.Scheme = "gs"
	a.Object.Bucket, a.Object.Key, _ = strings.Cut(match[1], "/")
	return nil
}

// URL names the object as a store, a RemoteState and allow.urls would.
func (o Object) URL() *url.URL {
	query := url.Values{}
	if o.Region != "" {
		query.Set("region", o.Region)
	}
	if o.Endpoint != "" {
		query.Set("endpoint", o.Endpoint)
		query.Set("use_path_style", "true")
	}
	return &url.URL{Scheme: o.Scheme, Host: o.Bucket, Path: "/" + strings.TrimSuffix(o.Key, "/"), RawQuery: query.Encode()}
}
