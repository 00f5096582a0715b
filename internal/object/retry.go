package object

import (
	"cmp"
	"context"
	"crypto/tls"
	"errors"
	"fmt"
	"io/fs"
	"net"
	"net/http"
	"strconv"
	"strings"
	"time"

	"github.com/aws/aws-sdk-go-v2/aws"
	"github.com/aws/aws-sdk-go-v2/config"
	"github.com/aws/aws-sdk-go-v2/service/s3"
	"github.com/aws/smithy-go"
	smithyhttp "github.com/aws/smithy-go/transport/http"

	"github.com/weir/weir/internal/retry"
)

// patience bounds the retries of one request.
type patience struct {
	attempts, dials      int // dials counts the attempts that could not even connect
	firstPause, maxPause time.Duration
	stall                time.Duration // how long a connection may be silent
	total                time.Duration // no retry begins this long after the first failure
}

var usualPatience = patience{attempts: 10, dials: 5, firstPause: 100 * time.Millisecond, maxPause: 5 * time.Second, stall: 20 * time.Second, total: time.Minute}

// retry calls attempt until it succeeds, fails for good, or patience ends. Its error is fit for a user.
func (c *client) retry(ctx context.Context, attempt func(*s3.Client) error) error {
	p, dials := c.patience, 0
	backoff := retry.Backoff(p.firstPause, p.maxPause).Jitter(0.5)
	var firstFailure time.Time
	for attempts := 1; ; attempts++ {
		api, keys, err := c.authorize(ctx)
		if err != nil {
			return cmp.Or(ctx.Err(), err)
		}
		if err = attempt(api); err == nil {
			return nil
		} else if ctx.Err() != nil {
			return ctx.Err()
		}
		a := answerOf(err)
		a.hide(keys)
		if region := a.header.Get("X-Amz-Bucket-Region"); a.misdirected() && region != "" && region != api.Options().Region && attempts < p.attempts {
			c.moveTo(region)
			continue
		}
		reason := a.String()
		if broken, ok := errors.AsType[networkError](err); ok {
			if _, ok := errors.AsType[*tls.CertificateVerificationError](err); ok {
				return fmt.Errorf("%s: %w; AWS_CA_BUNDLE may name its authority", c.server(), broken.error)
			}
			if failure, ok := errors.AsType[*net.OpError](err); ok && failure.Op == "dial" {
				dials++
			}
			reason = broken.Error()
		} else if a.status == 0 {
			return err
		} else if !a.passing() {
			return c.explain(a, keys)
		}
		if firstFailure.IsZero() {
			firstFailure = time.Now()
		}
		if attempts >= p.attempts || dials >= p.dials || time.Since(firstFailure) > p.total {
			return fmt.Errorf("%s is %w after %d attempts: %s", c.server(), ErrUnreachable, attempts, reason)
		}
		asked, _ := strconv.Atoi(a.header.Get("Retry-After"))
		if err := retry.Sleep(ctx, max(backoff.Pause(attempts), min(time.Duration(asked)*time.Second, p.maxPause))); err != nil {
			return err
		}
	}
}

// An answer is what the server said of a request that failed. Its status is 0 if it said nothing.
type answer struct {
	status        int
	header        http.Header
	code, message string
}

func answerOf(err error) (a answer) {
	if r, ok := errors.AsType[*smithyhttp.ResponseError](err); ok && r.Response != nil && r.Response.Response != nil {
		a.status, a.header = r.Response.StatusCode, r.Response.Header
	}
	if e, ok := errors.AsType[smithy.APIError](err); ok {
		const unsaid = "UnknownError" // the library's word for a field that is missing
		a.code, a.message = strings.TrimPrefix(e.ErrorCode(), unsaid), strings.TrimPrefix(e.ErrorMessage(), unsaid)
	}
	return a
}

// hide removes the credentials that a server may have echoed.
func (a *answer) hide(keys aws.Credentials) {
	for _, secret := range []string{keys.SessionToken, keys.SecretAccessKey} {
		if secret != "" {
			a.message = strings.ReplaceAll(a.message, secret, "***")
		}
	}
}

func (a answer) String() string {
	if a.status < http.StatusMultipleChoices {
		return "its answer is not one of S3's"
	}
	return strings.TrimSuffix(fmt.Sprintf("%d %s: %.300s", a.status, cmp.Or(a.code, http.StatusText(a.status)), strings.TrimRight(a.message, ". ")), ": ")
}

// missingKey goes by the code, since a missing bucket has the same status. An answer to HEAD has no code of its own.
func (a answer) missingKey() bool {
	return a.status == http.StatusNotFound && (a.code == "NoSuchKey" || a.code == "NotFound")
}

func (a answer) misdirected() bool {
	return a.status == http.StatusMovedPermanently || a.status == http.StatusBadRequest
}

// passing reports whether the same request may succeed later.
func (a answer) passing() bool {
	switch a.status {
	case http.StatusRequestTimeout, http.StatusTooManyRequests, http.StatusInternalServerError,
		http.StatusBadGateway, http.StatusServiceUnavailable, http.StatusGatewayTimeout:
		return true
	case http.StatusConflict, http.StatusPreconditionFailed: // a rival is creating the key, or had it and has deleted it
		return true
	}
	return a.code == "RequestTimeout" || a.code == "IncompleteBody" || a.status < http.StatusMultipleChoices
}

// A denial is an [fs.ErrPermission] with a message of its own.
type denial struct{ error }

func (denial) Is(target error) bool { return target == fs.ErrPermission }

func (c *client) explain(a answer, keys aws.Credentials) error {
	denied := a.status == http.StatusForbidden || a.status == http.StatusUnauthorized
	switch {
	case a.missingKey():
		return fs.ErrNotExist
	case a.code == "NoSuchBucket":
		return fmt.Errorf("%s has no such bucket; check its name, or create it", c.server())
	case a.status == http.StatusInsufficientStorage:
		return fmt.Errorf("the disk of %s is full (%v); make room on it, and run again", c.server(), a)
	case denied && !keys.HasKeys():
		return denial{fmt.Errorf("%s denied access (%v), and no AWS credentials were found; set AWS_ACCESS_KEY_ID and AWS_SECRET_ACCESS_KEY, or AWS_PROFILE", c.server(), a)}
	case denied:
		source := strings.NewReplacer(config.CredentialsSourceName, "the environment", "SharedConfigCredentials: ", "").Replace(keys.Source)
		return denial{fmt.Errorf("%s denied access (%v); check the credentials from %s, and their rights to the bucket", c.server(), a, source)}
	}
	return fmt.Errorf("%s answered %v", c.server(), a)
}
