package kafka

import (
	"context"
	"errors"
	"strings"
	"sync"
	"time"

	"github.com/twmb/franz-go/pkg/kgo"
	"github.com/twmb/franz-go/pkg/sasl"
	"github.com/twmb/franz-go/pkg/sasl/plain"
	"github.com/twmb/franz-go/pkg/sasl/scram"

	"github.com/weir/weir/internal/connector"
	"github.com/weir/weir/internal/remote"
)

const (
	defaultPort = "9092"
	checkWithin = 5 * time.Second
)

// Client returns a client that has not connected yet. It produces to the address's topic unless
// a record names another. Pass its errors through [Address.Explain] before they are shown.
func (a Address) Client(opts ...kgo.Opt) (*kgo.Client, error) {
	brokers, topic, user, password := strings.Join(a.Brokers, ","), a.Topic, a.User, a.Password
	if err := remote.Reveal(&brokers, &topic, &user, &password); err != nil {
		return nil, err
	}
	own := []kgo.Opt{
		kgo.SeedBrokers(strings.Split(brokers, ",")...), kgo.DefaultProduceTopic(topic), kgo.ClientID("weir"),
		kgo.DisableClientMetrics(), kgo.MetadataMinAge(250 * time.Millisecond),
	}
	if a.TLS {
		config, err := remote.TLS(a.CA, a.Cert, a.Key)
		if err != nil {
			return nil, err
		}
		own = append(own, kgo.DialTLSConfig(config))
	}
	if user != "" {
		own = append(own, kgo.SASL(login(a.Mechanism, user, password)))
	}
	client, err := kgo.NewClient(append(own, opts...)...)
	if err != nil {
		return nil, a.mistake("%v", err)
	}
	return client, nil
}

func login(mechanism, user, password string) sasl.Mechanism {
	switch mechanism {
	case ScramSHA256:
		return scram.Auth{User: user, Pass: password}.AsSha256Mechanism()
	case ScramSHA512:
		return scram.Auth{User: user, Pass: password}.AsSha512Mechanism()
	}
	return plain.Auth{User: user, Pass: password}.AsMechanism()
}

// Check finds out within a few seconds whether a broker answers and lets the user in. If none
// answers, the error is [connector.ErrUnreachable]. It does not look for the topic.
func (a Address) Check(ctx context.Context) error {
	brokers := strings.Join(a.Brokers, ",")
	if err := remote.Reveal(&brokers); err != nil {
		return err
	}
	var pings sync.WaitGroup
	defer pings.Wait()
	limited, cancel := context.WithTimeout(ctx, checkWithin)
	defer cancel()
	seeds := strings.Split(brokers, ",")
	results := make(chan error, len(seeds))
	for _, seed := range seeds {
		pings.Go(func() { results <- a.ping(limited, seed) })
	}
	var worst error
	for range seeds {
		err := <-results
		if err == nil {
			return nil
		}
		if worst == nil || !errors.Is(err, connector.ErrUnreachable) {
			worst = err
		}
	}
	if ctx.Err() != nil {
		return ctx.Err()
	}
	return worst
}

func (a Address) ping(ctx context.Context, seed string) error {
	client, err := a.Client(kgo.SeedBrokers(seed), kgo.WithContext(ctx))
	if err != nil {
		return err
	}
	defer client.Close()
	if err = client.Ping(ctx); err != nil && ctx.Err() != nil {
		err = context.DeadlineExceeded
	}
	return a.Explain(err)
}
