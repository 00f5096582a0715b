package main

import (
	"context"
	"fmt"
	"math/rand/v2"
	"time"

	"github.com/twmb/franz-go/pkg/kgo"
)

const (
	rowsPerSec = 2000
	partitions = 2
	// Events are 10 ms apart, so event time runs 20 times as fast as the clock, and state turns over within seconds.
	startMs, stepMs = 1_700_000_000_000, 10
	// So many devices report at once, and each is replaced for good after so many events of them all.
	devices, deviceLife = 500, 10_000
	// Each block of events is sent in random order, which stays within the workflow's lateness.
	block = 100
)

type event struct{ id, device, level, ms int64 }

func deviceName(device int64) string { return fmt.Sprint("device-", device) }

// invent returns n events in order of time. One in twenty repeats a recent id, not always within the dedupe's reach.
func invent(n int, random *rand.Rand) []event {
	events := make([]event, n)
	for i := range int64(n) {
		slot := random.Int64N(devices)
		e := event{id: i, device: (i+slot*deviceLife/devices)/deviceLife*devices + slot, level: random.Int64N(100), ms: startMs + i*stepMs}
		if random.IntN(20) == 0 {
			e.id = max(0, i-random.Int64N(4000))
		}
		events[i] = e
	}
	return events
}

// feed sends the events at a steady rate, and then a much later one to each partition, which closes every window.
func feed(ctx context.Context, broker, topic string, events []event, random *rand.Rand) error {
	client, err := kgo.NewClient(kgo.SeedBrokers(broker), kgo.DefaultProduceTopic(topic), kgo.RecordPartitioner(kgo.ManualPartitioner()), kgo.UnknownTopicRetries(-1))
	if err != nil {
		return err
	}
	defer client.Close()
	record := func(e event, partition int) *kgo.Record {
		return &kgo.Record{Partition: int32(partition), Value: fmt.Appendf(nil, "%d,%s,%d,%d", e.id, deviceName(e.device), e.level, e.ms)}
	}
	for sent, began := 0, time.Now(); sent < len(events); {
		time.Sleep(100 * time.Millisecond)
		var records []*kgo.Record
		for due := min(len(events), int(time.Since(began).Seconds()*rowsPerSec)); sent < due; sent += block {
			for _, i := range random.Perm(min(block, len(events)-sent)) {
				records = append(records, record(events[sent+i], random.IntN(partitions)))
			}
		}
		if err := client.ProduceSync(ctx, records...).FirstErr(); err != nil {
			return err
		}
	}
	var closing []*kgo.Record
	for p := range partitions {
		closing = append(closing, record(event{id: -1, device: -1, level: 50, ms: events[len(events)-1].ms + time.Hour.Milliseconds()}, p))
	}
	return client.ProduceSync(ctx, closing...).FirstErr()
}
