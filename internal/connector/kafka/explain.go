package kafka

import (
	"context"
	"errors"
	"fmt"
	"io"
	"net"
	"slices"
	"strings"

	"github.com/twmb/franz-go/pkg/kerr"
	"github.com/twmb/franz-go/pkg/kgo"

	"github.com/weir/weir/internal/connector"
	"github.com/weir/weir/internal/diag"
	"github.com/weir/weir/internal/remote"
)

// Explain turns a client's error into one for the user, without secrets. It is
// [connector.ErrUnreachable] if waiting may cure it, and bad input if the address is at fault.
func (a Address) Explain(err error) error {
	if err == nil || errors.Is(err, context.Canceled) || errors.Is(err, connector.ErrUnreachable) || diag.IsBadInput(err) {
		return err
	}
	if why := remote.Distrust(err); why != "" {
		return a.mistake("%s", why)
	}
	if strings.Contains(err.Error(), "tls alert record") { // which the client has no type for
		return a.mistake("it wants TLS; add ?tls=true")
	}
	if refusal, ok := errors.AsType[*kerr.Error](err); ok {
		return a.explainRefusal(refusal, err)
	}
	_, hungUp := errors.AsType[*kgo.ErrFirstReadEOF](err)
	_, network := errors.AsType[net.Error](err)
	switch hungUp = hungUp || errors.Is(err, io.EOF) || errors.Is(err, io.ErrUnexpectedEOF); {
	case hungUp: // as a broker also does while it starts or stops
		return a.unreachable("it closed the connection" + a.lacking())
	case network || kgo.IsRetryableBrokerErr(err) || errors.Is(err, kgo.ErrRecordTimeout) || errors.Is(err, kgo.ErrRecordRetries):
		return a.unreachable(remote.Cause(err))
	}
	return fmt.Errorf("%s: %s", a, a.redact(err.Error()))
}

// lacking suggests what a broker that hangs up may have wanted.
func (a Address) lacking() string {
	switch {
	case !a.TLS && a.User == "":
		return "; if it wants TLS or a login, add ?tls=true or user:${PASSWORD}@"
	case !a.TLS:
		return "; if it wants TLS, add ?tls=true"
	case a.User == "":
		return "; check that it speaks TLS on that port, and if it wants a login, add user:${PASSWORD}@"
	}
	return "; check that it speaks TLS on that port"
}

func (a Address) explainRefusal(refusal *kerr.Error, err error) error {
	is := func(codes ...*kerr.Error) bool { return slices.Contains(codes, refusal) }
	switch {
	case is(kerr.SaslAuthenticationFailed):
		return a.mistake("it refused the login of %q by %s; check the password, and the mechanism in ?sasl=", a.User, a.Mechanism)
	case is(kerr.UnsupportedSaslMechanism):
		return a.mistake("it takes no login by %s; choose another mechanism with ?sasl=", a.Mechanism)
	case is(kerr.IllegalSaslState):
		return a.mistake("it takes no login on that port; leave out the user and password")
	case is(kerr.TopicAuthorizationFailed, kerr.ClusterAuthorizationFailed):
		return a.mistake("the broker's access rules do not allow this (%s)", refusal.Message)
	case is(kerr.GroupAuthorizationFailed, kerr.TransactionalIDAuthorizationFailed):
		return a.mistake("the broker's access rules must allow the transactional ids and groups that start with %q (%s)", writerPrefix, refusal.Message)
	case is(kerr.UnknownTopicOrPartition, kerr.UnknownTopicID):
		return a.mistake("the topic does not exist, or was deleted while in use")
	case is(kerr.MessageTooLarge, kerr.RecordListTooLarge):
		return fmt.Errorf("%s: a record is too large: the limit is 1 MB, or the topic's max.message.bytes if that is less; write fewer or shorter columns", a)
	case refusal.Retriable || is(kerr.ConcurrentTransactions, kerr.TransactionAbortable, kerr.UnknownProducerID, kerr.InvalidProducerIDMapping):
		return a.unreachable(refusal.Description)
	}
	return fmt.Errorf("%s: %s", a, a.redact(err.Error()))
}

func (a Address) unreachable(why string) error {
	return fmt.Errorf("%s is %w: %s", a, connector.ErrUnreachable, a.redact(why))
}

func (a Address) mistake(format string, args ...any) error {
	return diag.Errorf(diag.Pos{}, "%s: %s", a, a.redact(fmt.Sprintf(format, args...)))
}

func (a Address) redact(message string) string {
	return remote.Redact(message, append([]string{a.Password, a.User, a.Topic}, a.Brokers...)...)
}
