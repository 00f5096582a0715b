package kafka

import (
	"context"
	"errors"
	"fmt"
	"io/fs"
	"time"

	"github.com/twmb/franz-go/pkg/kadm"
	"github.com/twmb/franz-go/pkg/kerr"
	"github.com/twmb/franz-go/pkg/kgo"
	"github.com/twmb/franz-go/pkg/kmsg"

	"github.com/weir/weir/internal/connector"
	"github.com/weir/weir/internal/diag"
	"github.com/weir/weir/internal/retry"
)

// askWithin bounds each question about a topic.
const askWithin = 15 * time.Second

// A topic answers questions about one, with errors fit for the user. Any goroutine may ask.
type topic struct {
	Address
	name   string
	client *kgo.Client
	admin  *kadm.Client
}

func openTopic(ctx context.Context, a Address) (*topic, error) {
	if err := a.NeedTopic(); err != nil {
		return nil, err
	}
	if err := a.Check(ctx); err != nil {
		return nil, err
	}
	client, err := a.Client(kgo.RetryTimeout(afterRefusal))
	if err != nil {
		return nil, err
	}
	return &topic{Address: a, name: a.TopicName(), client: client, admin: kadm.NewClient(client)}, nil
}

// A missingTopic is bad input that is also fs.ErrNotExist.
type missingTopic struct{ error }

func (m missingTopic) Unwrap() error { return m.error }

func (missingTopic) Is(target error) bool { return target == fs.ErrNotExist }

// describe finds the topic's partitions and their leaders. It never creates the topic.
func (t *topic) describe(ctx context.Context) (kadm.TopicDetail, error) {
	ctx, cancel := context.WithTimeout(ctx, askWithin)
	defer cancel()
	topics, err := t.admin.ListTopicsWithInternal(ctx, t.name)
	detail := topics[t.name]
	if errors.Is(detail.Err, kerr.UnknownTopicOrPartition) {
		others, _ := t.admin.ListTopics(ctx) // only for a suggestion
		return detail, missingTopic{t.mistake("there is no such topic%s", diag.Suggest(t.name, others.Names()))}
	}
	if err == nil {
		err = detail.Err
	}
	return detail, t.Explain(err)
}

type listing func(ctx context.Context, topics ...string) (kadm.ListedOffsets, error)

func (t *topic) list(ctx context.Context, list listing) (Offsets, error) {
	ctx, cancel := context.WithTimeout(ctx, askWithin)
	defer cancel()
	listed, err := list(ctx, t.name)
	if shards, ok := errors.AsType[*kadm.ShardErrors](err); ok {
		err = shards.Errs[0].Err
	}
	if err == nil {
		err = listed.Error()
	}
	if errors.Is(err, kerr.UnknownTopicOrPartition) { // describe tells whether it is gone for good
		return nil, t.unreachable("a partition has no leader yet")
	}
	offsets := Offsets{}
	for partition, o := range listed[t.name] {
		offsets[partition] = o.Offset
	}
	return offsets, t.Explain(err)
}

// settle is list, waiting a while for the leaders that a new topic or a restarted broker lacks.
func (t *topic) settle(ctx context.Context, list listing) (offsets Offsets, err error) {
	for range retry.Every(watchEvery).Within(checkWithin).Tries(ctx) {
		if offsets, err = t.list(ctx, list); !errors.Is(err, connector.ErrUnreachable) {
			break
		}
	}
	return offsets, err
}

// skip returns the first offset in [from, to) that has something to read, or to. Aborted
// transactions and compaction leave offsets that a consumer passes without a word.
func (t *topic) skip(ctx context.Context, detail kadm.TopicDetail, partition int32, from, to int64) (int64, error) {
	ctx, cancel := context.WithTimeout(ctx, askWithin)
	defer cancel()
	for from < to {
		wanted := kmsg.NewFetchRequestTopicPartition()
		wanted.Partition, wanted.FetchOffset, wanted.PartitionMaxBytes = partition, from, 64<<10
		req := kmsg.NewPtrFetchRequest()
		req.IsolationLevel = 1 // read committed
		req.Topics = []kmsg.FetchRequestTopic{{Topic: t.name, TopicID: detail.ID, Partitions: []kmsg.FetchRequestTopicPartition{wanted}}}
		resp, err := req.RequestWith(ctx, t.client.Broker(int(detail.Partitions[partition].Leader)))
		if err != nil || len(resp.Topics) != 1 || len(resp.Topics[0].Partitions) != 1 {
			return from, err
		}
		options := kgo.ProcessFetchPartitionOpts{Offset: from, IsolationLevel: kgo.ReadCommitted(), Topic: t.name, Partition: partition}
		fetched, next := kgo.ProcessFetchPartition(options, &resp.Topics[0].Partitions[0], kgo.DefaultDecompressor(), nil)
		if len(fetched.Records) > 0 {
			return min(fetched.Records[0].Offset, to), nil
		}
		if fetched.Err != nil || next <= from {
			return from, fetched.Err
		}
		from = next
	}
	return to, nil
}

// consumer returns a client that reads committed records from the given offsets, and the markers between them.
func (t *topic) consumer(ctx context.Context, from Offsets) (*kgo.Client, error) {
	return t.Client(
		kgo.WithContext(ctx), kgo.ConsumePartitions(t.assignment(from)), kgo.ConsumeResetOffset(kgo.NoResetOffset()),
		kgo.FetchIsolationLevel(kgo.ReadCommitted()), kgo.KeepControlRecords(),
		kgo.FetchMaxBytes(4<<20), kgo.FetchMaxWait(500*time.Millisecond),
	)
}

func (t *topic) assignment(from Offsets) map[string]map[int32]kgo.Offset {
	partitions := map[int32]kgo.Offset{}
	for partition, offset := range from {
		partitions[partition] = kgo.NoResetOffset().At(offset)
	}
	return map[string]map[int32]kgo.Offset{t.name: partitions}
}

func (t *topic) partition(id int32) string { return fmt.Sprintf("%s, partition %d", t.Address, id) }

const keepLonger = "raise the topic's retention and, to go on without what is gone, start afresh from earliest"

// checkRange makes sure that a partition still has an offset, or will get it next.
func (t *topic) checkRange(partition int32, offset, first, end int64) error {
	switch where := (diag.Pos{File: t.partition(partition)}); {
	case offset < first:
		return diag.Errorf(where, "offsets %d to %d were removed before they were read; %s", offset, first-1, keepLonger)
	case offset > end:
		return diag.Errorf(where, "there is no offset %d, as the partition ends at %d", offset, end)
	}
	return nil
}

// Create makes sure that a broker answers and that the topic exists. A new topic has the
// given partitions or, with 0, the broker's default. One that exists is left as it is.
func (a Address) Create(ctx context.Context, partitions int) error {
	t, err := openTopic(ctx, a)
	if err != nil {
		return err
	}
	defer t.client.Close()
	if _, err := t.describe(ctx); !errors.Is(err, fs.ErrNotExist) {
		return err
	}
	if partitions == 0 {
		partitions = -1
	}
	asking, cancel := context.WithTimeout(ctx, askWithin)
	defer cancel()
	_, err = t.admin.CreateTopic(asking, int32(min(partitions, 1<<31-1)), -1, nil, t.name)
	if refusal, ok := errors.AsType[*kerr.Error](err); ok && !refusal.Retriable && refusal != kerr.TopicAlreadyExists {
		return t.mistake("the topic does not exist, and the broker will not create it: %v", err)
	} else if err != nil && refusal != kerr.TopicAlreadyExists {
		return t.Explain(err)
	}
	_, err = t.settle(ctx, t.admin.ListEndOffsets)
	return err
}
