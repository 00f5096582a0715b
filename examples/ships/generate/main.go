// Command generate writes made-up position reports of ships, with the columns of real AIS data.
// Most ships hold their course or lie at anchor; a few zigzag for a while.
//
// With no flags it writes the example's two files. The benchmarks ask it for larger ones.
package main

import (
	"bufio"
	"compress/gzip"
	"errors"
	"flag"
	"io"
	"log"
	"math"
	"math/rand/v2"
	"os"
	"strconv"
	"strings"
	"time"
)

// A fleet is one harbour's traffic.
type fleet struct {
	seed        uint64
	ships, rows int
	lat, lon    float64
}

func main() {
	out := flag.String("out", "", "write one `file` of the given size instead of the example's")
	rows := flag.Int("rows", 5_000_000, "the number of reports, with -out")
	ships := flag.Int("ships", 1000, "the number of ships, with -out")
	flag.Parse()
	files := map[string]fleet{
		"examples/ships/data/north.csv.gz": {seed: 1, ships: 21, rows: 20_000, lat: 34.38, lon: -119.75},
		"examples/ships/data/south.csv.gz": {seed: 2, ships: 21, rows: 20_000, lat: 33.68, lon: -118.3},
	}
	if *out != "" {
		files = map[string]fleet{*out: {seed: 3, ships: *ships, rows: *rows, lat: 34, lon: -119}}
	}
	for path, f := range files {
		if err := f.save(path); err != nil {
			log.Fatal(err)
		}
	}
}

func (f fleet) save(path string) error {
	file, err := os.Create(path)
	if err != nil {
		return err
	}
	if !strings.HasSuffix(path, ".gz") {
		return errors.Join(f.write(file), file.Close())
	}
	packed, _ := gzip.NewWriterLevel(file, gzip.BestCompression)
	return errors.Join(f.write(packed), packed.Close(), file.Close())
}

// period is the time between one ship's reports, on average.
const period = 10 * time.Second

var start = time.Date(2026, time.June, 1, 6, 0, 0, 0, time.UTC)

type ship struct {
	mmsi, kind    int
	lat, lon      float64
	speed, course float64 // knots, and degrees
	zigzagsAt     time.Duration
}

func (f fleet) write(to io.Writer) error {
	random := rand.New(rand.NewPCG(f.seed, 0))
	ships := make([]ship, f.ships)
	for i := range ships {
		s := ship{
			mmsi: 366_000_000 + int(f.seed)*1_000_000 + i*37, kind: []int{30, 52, 60, 70, 80}[random.IntN(5)],
			lat: f.lat + 0.1*random.NormFloat64(), lon: f.lon + 0.1*random.NormFloat64(), course: 360 * random.Float64(), zigzagsAt: -time.Hour,
		}
		if i%3 > 0 {
			s.speed = 6 + 12*random.Float64()
		}
		if i%12 == 1 {
			s.zigzagsAt = time.Duration(random.Int64N(int64(2 * time.Hour)))
		}
		ships[i] = s
	}
	out := bufio.NewWriterSize(to, 1<<20)
	line := []byte("mmsi,time,lat,lon,sog,cog,heading,nav_status,ship_type\n")
	for row := range f.rows {
		if _, err := out.Write(line); err != nil {
			return err
		}
		// Reports reach the harbour up to two seconds out of order.
		at := period*time.Duration(row)/time.Duration(f.ships) + time.Duration(random.Int64N(int64(2*time.Second)))
		line = ships[random.IntN(f.ships)].report(line[:0], at, random)
	}
	_, err := out.Write(line)
	return errors.Join(err, out.Flush())
}

// report moves the ship on, and appends its report.
func (s *ship) report(line []byte, at time.Duration, random *rand.Rand) []byte {
	speed, course, status := s.speed+0.3*math.Abs(random.NormFloat64()), s.course+2*random.NormFloat64(), 0
	if since := at - s.zigzagsAt; since > 0 && since < 25*time.Minute {
		course += 70 * math.Copysign(1, math.Sin(math.Pi*since.Minutes()/1.5))
	}
	if s.speed == 0 {
		course, status = 360*random.Float64(), 1 // swinging at anchor
	}
	course = math.Mod(course+720, 360)
	degrees := s.speed * period.Hours() / 60
	s.lat, s.lon = s.lat+degrees*math.Cos(course*math.Pi/180), s.lon+degrees*math.Sin(course*math.Pi/180)
	heading := int(course)
	if random.IntN(200) == 0 {
		course, heading = 360, 511 // how AIS says "not available"
	}
	line = append(strconv.AppendInt(line, int64(s.mmsi), 10), ',')
	line = start.Add(at).AppendFormat(line, "2006-01-02T15:04:05.000")
	for _, field := range []struct {
		value  float64
		digits int
	}{{s.lat, 5}, {s.lon, 5}, {speed, 1}, {course, 1}, {float64(heading), 0}, {float64(status), 0}, {float64(s.kind), 0}} {
		line = strconv.AppendFloat(append(line, ','), field.value, 'f', field.digits, 64)
	}
	return append(line, '\n')
}
