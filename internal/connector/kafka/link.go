package kafka

import (
	"context"
	"encoding/json"
	"errors"
	"fmt"
	"math"
	"strconv"
	"time"

	"github.com/twmb/franz-go/pkg/kadm"
	"github.com/twmb/franz-go/pkg/kerr"
	"github.com/twmb/franz-go/pkg/kgo"

	"github.com/weir/weir/internal/batch"
	"github.com/weir/weir/internal/retry"
)

const (
	// WatermarkKey is the key of a link's records that hold a watermark, in decimal. Those that hold rows have none.
	WatermarkKey = "watermark"
	// LargestRecord is the most that a link's record may hold, and so one row.
	LargestRecord = 32 << 20

	endOfInput  = math.MaxInt64
	adminWithin = 30 * time.Second
)

// A Link is a topic that carries a stream from one nest to another. Each partition has one writer, and
// every watermark goes to all of them. So a reader's watermark is the least of its partitions', and none is ever idle.
type Link struct {
	Address    Address `json:"address"`
	Partitions int     `json:"partitions"`
	// JSON has each row in a record of its own, as an array of strings. Otherwise a record is a batch in the wire format.
	JSON  bool         `json:"json,omitempty"`
	Exact bool         `json:"exact,omitempty"`
	Types []batch.Type `json:"types"`
	// Time and Span say which rows are behind a watermark, as an operator's layout does. With no Span, only the end is announced.
	Time int   `json:"time"`
	Span int64 `json:"span,omitempty"`
}

// admin does some work with the link's broker, within a time limit.
func (l Link) admin(ctx context.Context, work func(context.Context, *kadm.Client) error) error {
	ctx, cancel := context.WithTimeout(ctx, adminWithin)
	defer cancel()
	client, err := l.Address.Client()
	if err != nil {
		return err
	}
	defer client.Close()
	return l.Address.Explain(work(ctx, kadm.NewClient(client)))
}

// Create makes the topic, unless it is there, and waits until it can be used.
func (l Link) Create(ctx context.Context) error {
	return l.admin(ctx, func(ctx context.Context, admin *kadm.Client) error {
		const brokersDefault = -1
		configs := map[string]*string{"max.message.bytes": new(strconv.Itoa(LargestRecord)), "cleanup.policy": new("delete")}
		if _, err := admin.CreateTopic(ctx, int32(l.Partitions), brokersDefault, configs, l.Address.Topic); err != nil && !errors.Is(err, kerr.TopicAlreadyExists) {
			return err
		}
		return until(ctx, func() (bool, error) {
			ends, err := admin.ListEndOffsets(ctx, l.Address.Topic)
			return err == nil && ends.Error() == nil && len(ends[l.Address.Topic]) == l.Partitions, nil
		})
	})
}

// until asks until the answer is yes, or an error.
func until(ctx context.Context, ask func() (bool, error)) error {
	for range retry.Every(50 * time.Millisecond).Tries(ctx) {
		if yes, err := ask(); yes || err != nil {
			return err
		}
	}
	return ctx.Err()
}

// Delete removes the topic, if it is there. Kafka forgets its readers' offsets with it.
func (l Link) Delete(ctx context.Context) error {
	return l.admin(ctx, func(ctx context.Context, admin *kadm.Client) error {
		if _, err := admin.DeleteTopic(ctx, l.Address.Topic); !errors.Is(err, kerr.UnknownTopicOrPartition) {
			return err
		}
		return nil
	})
}

// Bytes is the size of the topic as the brokers hold it, which is how it was sent.
func (l Link) Bytes(ctx context.Context) (bytes int64, err error) {
	err = l.admin(ctx, func(ctx context.Context, admin *kadm.Client) error {
		var partitions kadm.TopicsSet
		sizes := make([]int64, l.Partitions)
		for p := range sizes {
			partitions.Add(l.Address.Topic, int32(p))
		}
		brokers, err := admin.DescribeAllLogDirs(ctx, partitions)
		for _, dirs := range brokers {
			dirs.EachPartition(func(replica kadm.DescribedLogDirPartition) {
				if grown := replica.Size - sizes[replica.Partition]; grown > 0 {
					bytes, sizes[replica.Partition] = bytes+grown, replica.Size
				}
			})
		}
		return err
	})
	return bytes, err
}

// Behind counts the records that a reader has yet to take. Those of an open
// transaction count too, since a commit takes effect only after its writer has had the answer.
func (l Link) Behind(ctx context.Context, reader string) (records int64, err error) {
	err = l.admin(ctx, func(ctx context.Context, admin *kadm.Client) error {
		ends, err := admin.ListEndOffsets(ctx, l.Address.Topic)
		if err != nil {
			return err
		}
		read, err := admin.FetchOffsets(ctx, reader)
		ends.Each(func(end kadm.ListedOffset) {
			at, _ := read.Lookup(end.Topic, end.Partition)
			records += max(0, end.Offset-max(at.At, 0))
		})
		if errors.Is(err, kerr.GroupIDNotFound) {
			err = nil
		}
		return errors.Join(err, ends.Error())
	})
	return records, err
}

// Reached reports whether a mark of the link's own reader lies after all that it holds.
func (l Link) Reached(ctx context.Context, mark json.RawMessage) (reached bool, err error) {
	var places []linkPlace
	if json.Unmarshal(mark, &places) != nil || len(places) != l.Partitions {
		return false, fmt.Errorf("the checkpoint is not of %s", l.Address)
	}
	err = l.admin(ctx, func(ctx context.Context, admin *kadm.Client) error {
		ends, err := admin.ListEndOffsets(ctx, l.Address.Topic)
		reached = true
		for p, place := range places {
			end, listed := ends.Lookup(l.Address.Topic, int32(p))
			reached = reached && listed && place.passed() >= end.Offset
		}
		return errors.Join(err, ends.Error())
	})
	return reached && err == nil, err
}

// AwaitRead waits until a reader has taken all that the link holds.
func (l Link) AwaitRead(ctx context.Context, reader string) error {
	return until(ctx, func() (bool, error) {
		behind, err := l.Behind(ctx, reader)
		return behind == 0, err
	})
}

func (l Link) damaged(r *kgo.Record, err error) error {
	return fmt.Errorf("%s, partition %d, offset %d: %w; only Weir may write to this topic", l.Address, r.Partition, r.Offset, err)
}
