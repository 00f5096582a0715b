package provider

import (
	"bytes"
	"cmp"
	"context"
	"crypto/tls"
	"encoding/json"
	"errors"
	"fmt"
	"net"
	"net/http"
	"net/url"
	"syscall"
	"time"

	"github.com/weir/weir/internal/diag"
	"github.com/weir/weir/internal/document"
	"github.com/weir/weir/internal/remote"
	"github.com/weir/weir/internal/retry"
)

// An Event is the start or the end of a change to a table's nodes.
type Event struct {
	Version int       `json:"version"` // of this format; Announce fills it in
	ID      string    `json:"id"`      // the same at a change's start and end
	Table   string    `json:"table"`
	Change  string    `json:"change"`            // split, merge, move, add or remove
	Phase   string    `json:"phase"`             // start or end
	Outcome string    `json:"outcome,omitempty"` // at the end: done or undone
	Range   string    `json:"range,omitempty"`
	From    string    `json:"from,omitempty"`
	To      string    `json:"to,omitempty"`
	At      time.Time `json:"at"` // Announce takes zero for now
}

const (
	eventVersion = 1
	postLimit    = 2 * time.Second
	postTries    = 3
	postPause    = 100 * time.Millisecond
)

// CheckWebhook says what is wrong with a webhook's URL, if anything. It contacts nothing.
func CheckWebhook(webhook string) error {
	_, err := reveal(webhook)
	return err
}

func reveal(webhook string) (string, error) {
	if (document.Location{Text: webhook}).String() != webhook {
		return "", diag.Errorf(diag.Pos{}, "the webhook would be kept with its password; write that as ${VARIABLE}, in single quotes")
	}
	address, err := document.Expand(webhook)
	if err != nil {
		return "", diag.Errorf(diag.Pos{}, "the webhook: %v", err)
	}
	if u, err := url.Parse(address); err != nil || u.Hostname() == "" || u.Scheme != "http" && u.Scheme != "https" {
		return "", diag.Errorf(diag.Pos{}, "the webhook is not a web address; write it as http://HOST/PATH or https://HOST/PATH, with any secret as ${VARIABLE}")
	}
	return address, nil
}

// Announce posts e as JSON, unless webhook is empty. It tries again after a failure that may pass, so e may arrive
// more than once, and it gives up within seven seconds. No error holds the value of a ${VARIABLE} in webhook.
func Announce(ctx context.Context, webhook string, e Event) error {
	if webhook == "" {
		return nil
	}
	address, err := reveal(webhook)
	if err != nil {
		return err
	}
	e.Version, e.At = eventVersion, cmp.Or(e.At, time.Now()).UTC()
	body, err := json.Marshal(e)
	if err != nil {
		return err
	}
	var failure string
	for range retry.Backoff(postPause, 2*postPause).Times(postTries).Tries(ctx) {
		var passing bool
		if failure, passing = post(ctx, address, body); failure == "" {
			return nil
		} else if !passing {
			break
		}
	}
	return cmp.Or(ctx.Err(), fmt.Errorf("the webhook %s %s", webhook, failure))
}

// post tells of a failure in words of its own, since the network's repeat parts of the address.
func post(ctx context.Context, address string, body []byte) (failure string, passing bool) {
	ctx, cancel := context.WithTimeout(ctx, postLimit)
	defer cancel()
	request, err := http.NewRequestWithContext(ctx, http.MethodPost, address, bytes.NewReader(body))
	if err != nil {
		return "is not a web address", false
	}
	request.Header.Set("Content-Type", "application/json")
	client := remote.HTTP(nil, nil)
	defer client.CloseIdleConnections()
	client.CheckRedirect = func(*http.Request, []*http.Request) error { return http.ErrUseLastResponse } // most would turn it into a GET
	answer, err := client.Do(request)
	if err != nil {
		return unanswered(err)
	}
	answer.Body.Close()
	code := answer.StatusCode
	failure = fmt.Sprintf("answered %d %s", code, http.StatusText(code))
	switch code / 100 {
	case 2:
		return "", false
	case 3:
		return failure + "; Weir follows no redirect, so give the final address", false
	}
	return failure, code >= http.StatusInternalServerError || code == http.StatusRequestTimeout || code == http.StatusTooManyRequests
}

func unanswered(err error) (failure string, passing bool) {
	if errors.Is(err, context.DeadlineExceeded) {
		return fmt.Sprintf("did not answer within %v", postLimit), true
	}
	if _, ok := errors.AsType[*tls.CertificateVerificationError](err); ok {
		return "has a certificate that is not trusted, or not for that host; SSL_CERT_FILE can name its CA", false
	}
	if _, ok := errors.AsType[*net.DNSError](err); ok {
		return "has a host whose name was not found", true
	}
	if errno, ok := errors.AsType[syscall.Errno](err); ok {
		return "is out of reach: " + errno.Error(), true
	}
	return "gave no answer in HTTP", true
}
