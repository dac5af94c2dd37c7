package notify

import (
	"bytes"
	"context"
	"crypto/hmac"
	"crypto/sha256"
	"encoding/base64"
	"errors"
	"fmt"
	"io"
	"net/http"
	"net/url"
	"strconv"
	"time"

	"github.com/nigari-dev/nigari/internal/sleep"
	"github.com/nigari-dev/nigari/tofu/workspace"
)

const attempts = 8

// retry tries until that succeeds, the attempts are used up, or ctx ends.
func (s *Sender) retry(ctx context.Context, try func() error) error {
	for attempt, pause := 1, s.options.Pause; ; attempt, pause = attempt+1, 3*pause {
		err := try()
		if err == nil || attempt == attempts || sleep.For(ctx, pause) != nil {
			return err
		}
	}
}

// count notes how a delivery ended.
func (s *Sender) count(err error, about ...any) {
	if err != nil {
		s.options.Logger.Error("a webhook was not delivered", append(about, "error", err)...)
	}
	s.deliveries.WithLabelValues(strconv.FormatBool(err == nil)).Inc()
}

// post signs as Standard Webhooks describes. Its error does not repeat the URL.
func (s *Sender) post(ctx context.Context, to *workspace.Receiver, id string, body []byte) error {
	request, err := http.NewRequestWithContext(ctx, http.MethodPost, to.URL, bytes.NewReader(body))
	if err != nil {
		return errors.New("the URL is not usable")
	}
	request.Header = http.Header{"Content-Type": {"application/json"}, "User-Agent": {"nigari"}}
	if to.SigningKey != nil {
		now := strconv.FormatInt(time.Now().Unix(), 10)
		mac := hmac.New(sha256.New, to.SigningKey)
		fmt.Fprintf(mac, "%s.%s.%s", id, now, body)
		request.Header.Set("Webhook-Id", id)
		request.Header.Set("Webhook-Timestamp", now)
		request.Header.Set("Webhook-Signature", "v1,"+base64.StdEncoding.EncodeToString(mac.Sum(nil)))
	}
	response, err := s.client.Do(request)
	if failure, ok := errors.AsType[*url.Error](err); ok {
		return failure.Err
	} else if err != nil {
		return err
	}
	defer response.Body.Close()
	_, _ = io.CopyN(io.Discard, response.Body, 4<<10) // so that the connection can be used again
	if response.StatusCode/100 != 2 {
		return fmt.Errorf("the receiver answered %d", response.StatusCode)
	}
	return nil
}
