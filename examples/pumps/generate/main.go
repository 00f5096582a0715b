// Command generate writes two days of made-up readings from three pumps. Monday is clean, and Tuesday has faults.
package main

import (
	"bytes"
	"compress/gzip"
	"errors"
	"fmt"
	"log"
	"math"
	"math/rand/v2"
	"os"
	"time"
)

type reading struct {
	pump, mode         string
	rpm, flow, celsius float64
}

func main() {
	monday := time.Date(2026, 3, 2, 0, 0, 0, 0, time.UTC)
	if err := errors.Join(write("monday", monday, func(int, *reading) {}), write("tuesday", monday.AddDate(0, 0, 1), spoil)); err != nil {
		log.Fatal(err)
	}
}

func spoil(minute int, r *reading) {
	switch {
	case r.pump == "east" && minute == 100:
		r.mode = "" // which a rule can repair
	case r.pump == "east" && minute == 200:
		r.mode = "tset"
	case r.pump == "west" && minute == 300:
		r.flow = -1
	case r.pump == "west" && minute == 400:
		r.flow = 70 - r.flow // usual, but not at this speed
	case r.pump == "north" && minute >= 1000:
		r.celsius = 41.5 // stuck
	}
}

func write(name string, day time.Time, change func(minute int, r *reading)) error {
	text, random := []byte("time,pump,mode,rpm,flow,celsius\n"), rand.New(rand.NewPCG(uint64(day.Unix()), 0))
	for minute := range 24 * 60 {
		for _, pump := range []string{"east", "north", "west"} {
			r := reading{pump: pump, mode: "slow", rpm: math.Round(900 + 40*random.NormFloat64())}
			if random.IntN(2) == 0 {
				r.mode, r.rpm = "fast", r.rpm+1000
			}
			r.flow, r.celsius = r.rpm/40+0.5*random.NormFloat64(), 40+random.NormFloat64()
			change(minute, &r)
			text = fmt.Appendf(text, "%s,%s,%s,%.0f,%.1f,%.1f\n", day.Add(time.Duration(minute)*time.Minute).Format(time.RFC3339), r.pump, r.mode, r.rpm, r.flow, r.celsius)
		}
	}
	var packed bytes.Buffer
	to, _ := gzip.NewWriterLevel(&packed, gzip.BestCompression)
	_, err := to.Write(text)
	return errors.Join(err, to.Close(), os.WriteFile("examples/pumps/data/"+name+".csv.gz", packed.Bytes(), 0o600))
}
