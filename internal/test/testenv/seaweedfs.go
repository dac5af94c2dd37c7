package testenv

import (
	"fmt"
	"io"
	"net"
	"net/http"
	"os"
	"os/exec"
	"strings"
	"testing"
	"time"
)

// An S3 is a real S3 server with one bucket, "state".
type S3 struct {
	Endpoint string
	// Env holds the NAME=value pairs that a client needs: static
	// credentials, and no look-up of others. See [Setenv].
	Env []string
}

// URL returns the URL of a path in the bucket.
func (s S3) URL(path string) string {
	return "s3://state/" + path + "?endpoint=" + s.Endpoint + "&use_path_style=true&region=us-east-1"
}

// SeaweedFS starts an S3 server for the rest of the test. It takes about 20 seconds, mostly idle.
func SeaweedFS(t testing.TB) S3 {
	t.Helper()
	weed := Tool(t, "weed")
	s := S3{Env: []string{
		"AWS_ACCESS_KEY_ID=test", "AWS_SECRET_ACCESS_KEY=test-secret", "AWS_SESSION_TOKEN=", "AWS_PROFILE=",
		"AWS_EC2_METADATA_DISABLED=true", "AWS_CONFIG_FILE=" + os.DevNull, "AWS_SHARED_CREDENTIALS_FILE=" + os.DevNull,
	}}
	startServer(t, func(dir string) (*exec.Cmd, func() error) {
		cmd := exec.Command(weed, "server", "-dir="+dir, "-ip=127.0.0.1", "-ip.bind=127.0.0.1", "-master.telemetry=false",
			"-master.volumeSizeLimitMB=1024", "-volume.max=100", "-volume.minFreeSpace=0", "-s3", "-s3.port.iceberg=0", "-s3.iam=false")
		cmd.Env = append(s.Env[:2:2], "WEED_MASTER_VOLUME_GROWTH_COPY_1=1")
		addresses := map[string]string{}
		for _, service := range []string{"master", "volume", "filer", "s3"} {
			addresses[service] = FreeAddress(t)
			_, port, _ := net.SplitHostPort(addresses[service])
			_, grpc, _ := net.SplitHostPort(FreeAddress(t))
			cmd.Args = append(cmd.Args, "-"+service+".port="+port, "-"+service+".port.grpc="+grpc)
		}
		s.Endpoint = "http://" + addresses["s3"]
		// The filer takes unsigned requests. Storing a file makes the bucket and waits for its volume.
		file := "http://" + addresses["filer"] + "/buckets/state/ready"
		return cmd, func() error {
			if err := request(http.MethodGet, s.Endpoint+"/healthz", "", nil); err != nil {
				return err
			}
			// Once it has a volume, the master holds up all writes until it has warmed up.
			for range 2 {
				if err := request(http.MethodPut, file, "ready", nil); err != nil {
					return err
				}
			}
			return request(http.MethodDelete, file, "", nil)
		}
	})
	return s
}

// request returns an error for any answer but a success.
func request(method, url, body string, header http.Header) error {
	req, err := http.NewRequest(method, url, strings.NewReader(body))
	if err != nil {
		return err
	}
	req.Header, req.Close = header, true
	resp, err := (&http.Client{Timeout: 30 * time.Second}).Do(req)
	if err != nil {
		return err
	}
	defer resp.Body.Close()
	if text, _ := io.ReadAll(resp.Body); resp.StatusCode >= http.StatusMultipleChoices {
		return fmt.Errorf("%s %s: %s: %s", method, url, resp.Status, text)
	}
	return nil
}
