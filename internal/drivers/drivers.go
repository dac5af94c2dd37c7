// Package drivers links the SDKs of the buckets, PostgreSQL, key services and secret managers,
// whose URLs package location then opens. Only a program's main should import it.
package drivers

import (
	"context"

	"cloud.google.com/go/storage"
	"github.com/aws/aws-sdk-go-v2/service/s3"
	_ "gocloud.dev/blob/azureblob"               // azblob://
	_ "gocloud.dev/blob/gcsblob"                 // gs://
	_ "gocloud.dev/blob/s3blob"                  // s3://
	_ "gocloud.dev/runtimevar/awssecretsmanager" // awssecretsmanager://
	_ "gocloud.dev/runtimevar/gcpsecretmanager"  // gcpsecretmanager://
	_ "gocloud.dev/secrets/azurekeyvault"        // azurekeyvault://
	_ "gocloud.dev/secrets/gcpkms"               // gcpkms://
	_ "gocloud.dev/secrets/hashivault"           // hashivault://

	"github.com/nigari-dev/nigari/internal/bucket"
	"github.com/nigari-dev/nigari/internal/location"
	"github.com/nigari-dev/nigari/state"
	"github.com/nigari-dev/nigari/state/pgstate"
)

func init() {
	location.Buckets.StartAfter = startAfter
	location.Reads.BeforeRead = quietly
	location.OpenAWSKey = openAWSKey
	location.OpenPostgres = openPostgres
	bucket.Driver = openModuleBucket
}

func openPostgres(ctx context.Context, url string) (state.Backend, error) {
	b, err := pgstate.Open(ctx, url)
	if err != nil {
		return nil, err
	}
	return b, nil
}

// quietly keeps Amazon's SDK from printing a line for each object that has no checksum.
func quietly(as func(any) bool) error {
	var options *[]func(*s3.Options)
	if as(&options) {
		*options = append(*options, func(o *s3.Options) { o.DisableLogOutputChecksumValidationSkipped = true })
	}
	return nil
}

func startAfter(as func(any) bool, key string) {
	var amazon *s3.ListObjectsV2Input
	var google *storage.Query
	if as(&amazon) && amazon.ContinuationToken == nil {
		amazon.StartAfter = &key
	} else if as(&google) {
		google.StartOffset = key
	}
}
