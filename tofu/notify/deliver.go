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
)

const (
	attempts = 8
	// connections bounds the requests under way to one receiver.
	connections = 8
)

// deliver tries until the receiver accepts the body, the attempts are used up, or ctx ends.
func (r *receiver) deliver(ctx context.Context, id string, body []byte) error {
	for attempt, pause := 1, r.options.Pause; ; attempt, pause = attempt+1, 3*pause {
		r.busy <- struct{}{}
		err := r.post(ctx, id, body)
		<-r.busy
		if err == nil || attempt == attempts || sleep.For(ctx, pause) != nil {
			return err
		}
	}
}

// post signs as Standard Webhooks describes. Its error does not repeat the URL.
func (r *receiver) post(ctx context.Context, id string, body []byte) error {
	request, err := http.NewRequestWithContext(ctx, http.MethodPost, r.url.String(), bytes.NewReader(body))
	if err != nil {
		return errors.New("the URL is not usable")
	}
	now := strconv.FormatInt(time.Now().Unix(), 10)
	mac := hmac.New(sha256.New, r.key)
	fmt.Fprintf(mac, "%s.%s.%s", id, now, body)
	request.Header = http.Header{
		"Content-Type": {"application/json"}, "User-Agent": {"nigari"},
		"Webhook-Id": {id}, "Webhook-Timestamp": {now},
		"Webhook-Signature": {"v1," + base64.StdEncoding.EncodeToString(mac.Sum(nil))},
	}
	response, err := r.client.Do(request)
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
