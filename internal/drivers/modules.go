package drivers

import (
	"context"
	"errors"
	"net/http"
	"os"
	"strconv"

	"cloud.google.com/go/storage"
	"github.com/aws/aws-sdk-go-v2/aws"
	"github.com/aws/aws-sdk-go-v2/config"
	"github.com/aws/aws-sdk-go-v2/credentials"
	"github.com/aws/aws-sdk-go-v2/service/s3"
	"gocloud.dev/blob"
	"gocloud.dev/blob/gcsblob"
	"gocloud.dev/blob/s3blob"
	"gocloud.dev/gcp"
	"golang.org/x/oauth2"
	"golang.org/x/oauth2/google"

	"github.com/nigari-dev/nigari/internal/bucket"
	"github.com/nigari-dev/nigari/internal/pullsecret"
)

// openModuleBucket opens the bucket of an s3:: or gcs:: source.
func openModuleBucket(ctx context.Context, r bucket.Request) (*blob.Bucket, *blob.ReaderOptions, error) {
	open := openS3
	if r.Scheme == "gs" {
		open = openGCS
	}
	b, err := open(ctx, r)
	return b, &blob.ReaderOptions{BeforeRead: func(as func(any) bool) error {
		if r.Version != "" {
			chooseVersion(as, r.Version)
		}
		return quietly(as)
	}}, err
}

func chooseVersion(as func(any) bool, version string) {
	var amazon *s3.GetObjectInput
	var google **storage.ObjectHandle
	if as(&amazon) {
		amazon.VersionId = &version
	} else if as(&google) {
		generation, _ := strconv.ParseInt(version, 10, 64) // The source's parser has checked it.
		*google = (*google).Generation(generation)
	}
}

// client follows no redirect, which would take a session's token along.
func client(transport http.RoundTripper) *http.Client {
	return &http.Client{Transport: transport, CheckRedirect: func(*http.Request, []*http.Request) error { return http.ErrUseLastResponse }}
}

func openS3(ctx context.Context, r bucket.Request) (_ *blob.Bucket, err error) {
	c := aws.Config{Region: r.Region}
	switch s := r.Secret; {
	case s == nil:
		if c, err = config.LoadDefaultConfig(ctx, config.WithRegion(r.Region)); err != nil {
			return nil, err
		}
	case s.Get(pullsecret.AccessKeyID) == "" || s.Get(pullsecret.SecretKey) == "":
		return nil, s.Lacks("S3", pullsecret.AccessKeyID+" and "+pullsecret.SecretKey)
	default:
		c.Credentials = credentials.NewStaticCredentialsProvider(s.Get(pullsecret.AccessKeyID), s.Get(pullsecret.SecretKey), s.Get(pullsecret.SessionToken))
	}
	return s3blob.OpenBucket(ctx, s3.NewFromConfig(c, func(o *s3.Options) {
		if r.Endpoint != "" {
			o.BaseEndpoint, o.UsePathStyle = &r.Endpoint, true
		}
		if r.Transport != nil {
			o.HTTPClient = client(r.Transport)
		}
	}), r.Bucket, nil)
}

func openGCS(ctx context.Context, r bucket.Request) (*blob.Bucket, error) {
	tokens, err := googleTokens(ctx, r)
	if err != nil {
		return nil, err
	}
	if tokens == nil {
		return blob.OpenBucket(ctx, "gs://"+r.Bucket)
	}
	return gcsblob.OpenBucket(ctx, &gcp.HTTPClient{Client: *client(&oauth2.Transport{Source: tokens, Base: r.Transport})}, r.Bucket, nil)
}

// googleTokens is nil for the machine's default credentials.
func googleTokens(ctx context.Context, r bucket.Request) (oauth2.TokenSource, error) {
	static := func(token string) oauth2.TokenSource {
		return oauth2.StaticTokenSource(&oauth2.Token{AccessToken: token})
	}
	switch s, own := r.Secret, os.Getenv("GOOGLE_OAUTH_ACCESS_TOKEN"); {
	case s == nil && own == "":
		return nil, nil
	case s == nil:
		return static(own), nil
	case s.Get(pullsecret.GoogleKey) != "":
		// Google's other kinds of credentials name a file to read or a program to run.
		account, err := google.JWTConfigFromJSON([]byte(s.Get(pullsecret.GoogleKey)), storage.ScopeReadOnly)
		if err != nil {
			return nil, errors.New("the pull secret's " + pullsecret.GoogleKey + " is not the key of a service account")
		}
		return account.TokenSource(context.WithValue(ctx, oauth2.HTTPClient, client(r.Transport))), nil
	case s.Get("token") != "":
		return static(s.Get("token")), nil
	}
	return nil, r.Secret.Lacks("Google Cloud Storage", pullsecret.GoogleKey+" or token")
}
