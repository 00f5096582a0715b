package kafka

import (
	"context"
	"errors"
	"time"

	"github.com/twmb/franz-go/pkg/kadm"
	"github.com/twmb/franz-go/pkg/kerr"
	"github.com/twmb/franz-go/pkg/kgo"
	"github.com/twmb/franz-go/pkg/kmsg"
	"github.com/twmb/franz-go/pkg/kversion"

	"github.com/weir/weir/internal/retry"
)

const (
	// writerPrefix starts the transactional id and the group of every exact writer.
	writerPrefix       = "weir-"
	transactionTimeout = 2 * time.Minute
	abortWithin        = time.Second
	coordinatorBackoff = 5 * time.Millisecond
)

// errHanging is that of a count which stays uncommitted although no transaction is open: the broker has lost the marker that ended it.
var errHanging = errors.New("a transaction hangs")

// A ledger keeps a writer's count in Kafka, as the offset of the topic's first partition in a
// group named like the writer's transactional id. So the count commits with the records, or not at all.
type ledger struct {
	client    *kgo.Client
	id, topic string
}

// transactional holds a client to the first transaction protocol, which every broker speaks. Under
// the second, each commit changes the epoch, and the client would not learn of a commit that the ledger sends itself.
func transactional(id string) []kgo.Opt {
	versions := kversion.Stable()
	versions.SetMaxKeyVersion(kmsg.Produce.Int16(), 11)
	versions.SetMaxKeyVersion(kmsg.EndTxn.Int16(), 4)
	versions.SetMaxKeyVersion(kmsg.TxnOffsetCommit.Int16(), 4)
	return []kgo.Opt{
		kgo.TransactionalID(id), kgo.TransactionTimeout(transactionTimeout), kgo.MaxVersions(versions),
		kgo.ConcurrentTransactionsBackoff(coordinatorBackoff),
	}
}

// takeOver fences the earlier writer, which settles its open transaction, and reads the count.
func (l ledger) takeOver(ctx context.Context) (count int64, err error) {
	err = persist(ctx, func() error {
		_, _, err := l.client.ProducerID(ctx)
		return err
	})
	if err != nil {
		return 0, err
	}
	hangs := false
	err = persist(ctx, func() error {
		offsets, err := kadm.NewClient(l.client).FetchOffsets(kadm.RequireStable(ctx), l.id)
		if errors.Is(err, kerr.GroupIDNotFound) {
			return nil
		}
		offset, _ := offsets.Lookup(l.topic, 0)
		if count, err = max(offset.At, 0), errors.Join(err, offset.Err); ctx.Err() == nil {
			hangs = errors.Is(err, kerr.UnstableOffsetCommit)
		}
		return err
	})
	if err != nil && hangs {
		return 0, errHanging
	}
	return count, err
}

// commit adds the count to the open transaction, and ends it.
func (l ledger) commit(ctx context.Context, count int64, produced bool) error {
	producer, epoch, err := l.client.ProducerID(ctx)
	if err != nil {
		return err
	}
	steps := []func(context.Context, int64, int16) error{l.join, l.record(count)}
	if !produced { // the client ends only a transaction that has records
		steps = append(steps, l.end)
	}
	for _, step := range steps {
		if err := persist(ctx, func() error { return step(ctx, producer, epoch) }); err != nil {
			return err
		}
	}
	return l.client.EndTransaction(ctx, kgo.TryCommit)
}

func (l ledger) join(ctx context.Context, producer int64, epoch int16) error {
	req := kmsg.NewPtrAddOffsetsToTxnRequest()
	req.TransactionalID, req.Group, req.ProducerID, req.ProducerEpoch = l.id, l.id, producer, epoch
	resp, err := req.RequestWith(ctx, l.client)
	if err != nil {
		return err
	}
	return kerr.ErrorForCode(resp.ErrorCode)
}

func (l ledger) record(count int64) func(context.Context, int64, int16) error {
	return func(ctx context.Context, producer int64, epoch int16) error {
		partition := kmsg.NewTxnOffsetCommitRequestTopicPartition()
		partition.Offset = count
		req := kmsg.NewPtrTxnOffsetCommitRequest()
		req.TransactionalID, req.Group, req.ProducerID, req.ProducerEpoch = l.id, l.id, producer, epoch
		req.Topics = []kmsg.TxnOffsetCommitRequestTopic{{Topic: l.topic, Partitions: []kmsg.TxnOffsetCommitRequestTopicPartition{partition}}}
		resp, err := req.RequestWith(ctx, l.client)
		if err != nil {
			return err
		}
		for _, topic := range resp.Topics {
			for _, p := range topic.Partitions {
				err = errors.Join(err, kerr.ErrorForCode(p.ErrorCode))
			}
		}
		return err
	}
}

func (l ledger) end(ctx context.Context, producer int64, epoch int16) error {
	req := kmsg.NewPtrEndTxnRequest()
	req.TransactionalID, req.ProducerID, req.ProducerEpoch, req.Commit = l.id, producer, epoch, true
	resp, err := req.RequestWith(ctx, l.client)
	if err != nil {
		return err
	}
	return kerr.ErrorForCode(resp.ErrorCode)
}

// abort tries to end a failed transaction now. Otherwise it holds readers up until the next writer or its timeout.
func (l ledger) abort() {
	ctx, cancel := context.WithTimeout(l.client.Context(), abortWithin)
	defer cancel()
	if l.client.AbortBufferedRecords(ctx) == nil {
		_ = l.client.EndTransaction(ctx, kgo.TryAbort)
	}
}

// persist repeats a request for as long as the broker says that it is not ready.
func persist(ctx context.Context, request func() error) (err error) {
	for range retry.Backoff(coordinatorBackoff, watchEvery).Tries(ctx) {
		if err = request(); !kerr.IsRetriable(err) && !errors.Is(err, kerr.ConcurrentTransactions) || errors.Is(err, kerr.UnknownTopicOrPartition) {
			break
		}
	}
	return err
}
