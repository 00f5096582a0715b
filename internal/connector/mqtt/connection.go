package mqtt

import (
	"bufio"
	"bytes"
	"context"
	"crypto/tls"
	"errors"
	"io"
	"math"
	"net"
	"sync"
	"syscall"
	"time"

	"github.com/eclipse/paho.golang/packets"
	"github.com/eclipse/paho.golang/paho"
	"github.com/eclipse/paho.golang/paho/session/state"

	"github.com/weir/weir/internal/diag"
	"github.com/weir/weir/internal/remote"
)

const (
	connectWithin = 5 * time.Second
	goodbyeWithin = 2 * time.Second
	keepAliveSecs = 20
)

// An identity is what a broker keeps a session by, and for how long after a connection ends.
type identity struct {
	client string
	expiry time.Duration
}

// A connection is subscribed, and acknowledges a message only when told to.
type connection struct {
	client *paho.Client
	conn   *wire
}

// withheld keeps the client from acknowledging. Its own manual mode searches all the
// messages in flight for each new one, and there may be tens of thousands.
type withheld struct{ *state.State }

func (withheld) Ack(*packets.Publish) error { return nil }

// connect passes each message to receive, from one goroutine, starting before it returns.
func (a Address) connect(ctx context.Context, id identity, receive func(*connection, *paho.Publish)) (*connection, error) {
	host, user, password, filter := a.url.Hosts[0], a.url.User, a.url.Password, a.url.Path
	if err := remote.Reveal(&host, &user, &password, &filter); err != nil {
		return nil, err
	}
	limited, cancel := context.WithTimeout(ctx, connectWithin)
	defer cancel()
	conn, err := a.dial(limited, host)
	if err != nil {
		return nil, a.explain(ctx, err)
	}
	c := &connection{conn: &wire{Conn: conn, in: bufio.NewReaderSize(conn, 64<<10)}}
	c.client = paho.NewClient(paho.ClientConfig{
		Conn: c.conn, Session: withheld{state.NewInMemory()},
		OnPublishReceived: []func(paho.PublishReceived) (bool, error){func(p paho.PublishReceived) (bool, error) {
			receive(c, p.Packet)
			return true, nil
		}},
	})
	answer, err := c.client.Connect(limited, &paho.Connect{
		ClientID: id.client, KeepAlive: keepAliveSecs, Username: user, UsernameFlag: user != "", Password: []byte(password), PasswordFlag: password != "",
		// Unless asked for more, Mosquitto sends 20 messages and waits for their acknowledgements.
		Properties: &paho.ConnectProperties{SessionExpiryInterval: new(uint32(id.expiry.Seconds())), ReceiveMaximum: new(uint16(math.MaxUint16))},
	})
	if err != nil && answer != nil {
		return nil, a.explainRefusal(answer.ReasonCode, err)
	} else if err != nil {
		return nil, a.explain(ctx, err)
	}
	// A retained message is sent only if the subscription is new.
	subscription := &paho.Subscribe{Subscriptions: []paho.SubscribeOptions{{Topic: filter, QoS: 1, RetainHandling: 1}}}
	if answer.SessionPresent { // so it is all but surely subscribed, and the answer would queue behind its backlog
		go func() { _, _ = c.client.Subscribe(ctx, subscription) }()
		return c, nil
	}
	granted, err := c.client.Subscribe(limited, subscription)
	if err == nil {
		return c, nil
	}
	if conn.Close(); granted != nil || errors.Is(err, paho.ErrInvalidArguments) {
		return nil, a.mistake("the broker refused the subscription; check that its access rules allow this filter (%v)", err)
	}
	return nil, a.explain(ctx, err)
}

func (a Address) dial(ctx context.Context, host string) (net.Conn, error) {
	if a.url.Scheme == "mqtt" {
		return new(net.Dialer).DialContext(ctx, "tcp", remote.WithPort(host, "1883"))
	}
	config, err := remote.TLS(a.url.Options["ca"], a.url.Options["cert"], a.url.Options["key"])
	if err != nil {
		return nil, err
	}
	return (&tls.Dialer{Config: config}).DialContext(ctx, "tcp", remote.WithPort(host, "8883"))
}

// A wire spares the client several system calls for each packet that it reads. Whoever writes to it holds its lock.
type wire struct {
	net.Conn
	sync.Mutex
	in *bufio.Reader
}

func (w *wire) Read(p []byte) (int, error) { return w.in.Read(p) }

func (a Address) explain(ctx context.Context, err error) error {
	switch why := remote.Distrust(err); {
	case ctx.Err() != nil:
		return ctx.Err()
	case diag.IsBadInput(err):
		return err
	case why != "":
		return a.mistake("%s", why)
	case errors.Is(err, io.EOF) || errors.Is(err, syscall.ECONNRESET):
		return a.unreachable("it closed the connection; check that it speaks MQTT 5, and that the scheme is mqtts:// only if the port has TLS")
	}
	return a.unreachable(remote.Cause(err))
}

func (a Address) explainRefusal(code byte, err error) error {
	switch code {
	case packets.ConnackBadUsernameOrPassword, packets.ConnackNotAuthorized, packets.ConnackBanned:
		return a.mistake("it refused the login; check the user and password, as in %s://user:${PASSWORD}@host", a.url.Scheme)
	case packets.ConnackUnsupportedProtocolVersion:
		return a.mistake("it does not speak MQTT 5")
	}
	return a.unreachable(err.Error())
}

// acknowledge does nothing once the connection is lost. The broker then sends the messages again.
func (c *connection) acknowledge(packetIDs []uint16) {
	var acks bytes.Buffer
	for _, id := range packetIDs {
		_, _ = (&packets.Puback{PacketID: id, Properties: &packets.Properties{}}).WriteTo(&acks)
	}
	c.conn.Lock()
	defer c.conn.Unlock()
	if _, err := c.conn.Write(acks.Bytes()); err != nil {
		c.conn.Close()
	}
}

// close says goodbye and, with forget, has the broker drop the session. It waits for the
// broker to hang up, which would otherwise discard the acknowledgements that it has not read yet.
func (c *connection) close(forget bool) {
	goodbye := &paho.Disconnect{}
	if forget {
		goodbye.Properties = &paho.DisconnectProperties{SessionExpiryInterval: new(uint32(0))}
	}
	_ = c.conn.SetDeadline(time.Now().Add(goodbyeWithin))
	if _, err := goodbye.Packet().WriteTo(c.conn); err != nil {
		c.conn.Close()
	}
	<-c.client.Done()
}
