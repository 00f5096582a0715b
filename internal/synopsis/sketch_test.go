package synopsis

import (
	"encoding/binary"
	"encoding/hex"
	"errors"
	"flag"
	"fmt"
	"hash/crc32"
	"math"
	"os"
	"runtime"
	"runtime/debug"
	"slices"
	"strings"
	"testing"

	"github.com/apache/datasketches-go/hll"

	"github.com/weir/weir/internal/shared"
)

var rewrite = flag.Bool("rewrite", false, "write the stored sketches of the present version, if testdata has none")

// small has a spec of each kind.
var small = []Spec{
	{HLL, "text", 0.2, 0.9, 0}, {FM, "text", 0.2, 0.9, 0}, {AMS, "text", 0.5, 0.9, 0}, {CountMin, "text", 0.2, 0.8, 0},
	{Bloom, "text", 0.1, 0, 300}, {Lossy, "text", 0.05, 0, 0}, {Sticky, "text", 0.05, 0.9, 0.06}, {GK, "float", 0.05, 0, 0},
	{Coreset, "list", 0.9, 0, 2}, {DFT, "float", 0.3, 0, 0}, {Hyperplanes, "float", 0.5, 0.9, 0},
}

func sketchOf(spec Spec, items []Item) *Sketch {
	if spec.Kind < DFT {
		return fill(spec.New(), items)
	}
	series := []float64{0, 1}
	for _, item := range items[:min(len(items), 14)] {
		series = append(series, item.Point[0])
	}
	return must((&Shape{Spec: spec}).Of(series))
}

// answers asks every question, and keeps those that the kind can answer.
func answers(s, other *Sketch) string {
	var all []string
	keep := func(answer any, err error) {
		if _, isFloat := answer.(float64); err == nil && isFloat {
			all = append(all, fmt.Sprintf("%.6g", answer))
		} else if err == nil {
			all = append(all, fmt.Sprint(answer))
		}
	}
	item := itemOf("0", 0)
	keep(s.Distinct())
	keep(s.Frequency(&item))
	keep(s.Contains(&item))
	keep(s.HeavyHitters(0.06))
	keep(s.Quantile(0.5))
	keep(s.JoinSize(other))
	keep(s.Correlation(other))
	if clusters, err := s.Clusters(); err == nil {
		all = append(all, fmt.Sprintf("%.4v", clusters))
	}
	return strings.Join(all, " ")
}

func TestEmptySketches(t *testing.T) {
	for i, want := range []string{"0", "0", "0", "0", "false", "0 []", "0 []", "NaN", "[]"} {
		empty, full := small[i].New(), sketchOf(small[i], madeUp(100))
		must(0, empty.Merge(restored(small[i].New())))
		if got := answers(restored(empty), empty); got != want {
			t.Errorf("an empty %s answers %s, want %s", empty.Kind, got, want)
		}
		want = answers(full, full)
		if must(0, full.Merge(empty)); answers(full, full) != want {
			t.Errorf("merging an empty %s changes %s to %s", full.Kind, want, answers(full, full))
		}
	}
}

func TestMistakes(t *testing.T) {
	errorOf := func(_ any, err error) error { return err }
	of := func(kind Kind) *Sketch { return sketchOf(small[kind-1], madeUp(10)) }
	for _, c := range []struct {
		err  error
		want string
	}{
		{Spec{Kind: HLL, Confidence: 0.9}.Check(), "the error must lie between 0 and 1"},
		{Spec{Kind: GK, Error: 1}.Check(), "the error must lie between 0 and 1"},
		{Spec{Kind: Lossy, Error: math.NaN()}.Check(), "and is NaN"},
		{Spec{Kind: AMS, Error: 0.1, Confidence: 1}.Check(), "the confidence must be at least 0.5 and below 1"},
		{Spec{Kind: FM, Error: 1e-4, Confidence: 0.9}.Check(), "allow more error"},
		{Spec{Kind: AMS, Error: 1e-300, Confidence: 0.9}.Check(), "allow more error"},
		{Spec{Kind: CountMin, Error: 1e-9, Confidence: 0.9}.Check(), "allow more error"},
		{Spec{Kind: Bloom, Error: 0.1}.Check(), "the capacity is the most distinct values"},
		{Spec{Kind: Bloom, Error: 0.1, Size: 1e12}.Check(), "lower the capacity"},
		{Spec{Kind: Sticky, Error: 0.1, Confidence: 0.9, Size: 0.1}.Check(), "the share must be above the error"},
		{Spec{Kind: Coreset}.Check(), "from 1 to 10000, and is 0"},
		{Spec{Kind: Coreset, Size: 2.5}.Check(), "k must be a whole number"},
		{Spec{Error: 0.1, Confidence: 0.9}.Check(), "no kind of sketch"},
		{Spec{Kind: 99, Error: 0.1}.Check(), "no kind of sketch"},
		{errorOf((&Shape{Spec: Spec{Kind: DFT}}).Of([]float64{1, 2})), "the error must lie"},
		{of(HLL).Merge(of(FM)), "can be merged, and one is hll of text with error 0.2, confidence 0.9, the other fm of"},
		{of(GK).Merge(Spec{GK, "float", 0.1, 0, 0}.New()), "the other gk of float with error 0.1"},
		{of(Lossy).Merge(Spec{Lossy, "int", 0.05, 0, 0}.New()), "the other lossy_counting of int"},
		{of(DFT).Merge(of(DFT)), "cannot be merged"},
		{of(Coreset).Add(&Item{Point: []float64{1}}), "one point has 3 coordinates and another 1"},
		{of(Coreset).Merge(fill(small[Coreset-1].New(), []Item{{Point: []float64{1}}})), "one point has 3 coordinates and another 1"},
		{errorOf(of(AMS).JoinSize(of(HLL))), "can be joined"},
		{errorOf(of(DFT).Correlation(sketchOf(small[DFT-1], nil))), "length 12, the other dft of float with error 0.3, length 2"},
		{errorOf(of(GK).Distinct()), "a sketch from gk cannot tell a distinct count; one from hll or fm can"},
		{errorOf(of(GK).Quantile(1.5)), "from 0 to 1"},
		{errorOf(of(GK).Quantile(math.NaN())), "from 0 to 1"},
	} {
		if c.err == nil || !strings.Contains(c.err.Error(), c.want) {
			t.Errorf("got %v, want %q", c.err, c.want)
		}
	}
}

func TestCoresetLeavesOutPointsThatAreNotFinite(t *testing.T) {
	s := fill(Spec{Kind: Coreset, Size: 3}.New(), []Item{{}, {Point: []float64{math.NaN()}}, {Point: []float64{math.Inf(1)}}, {Point: []float64{4}}, {Point: []float64{4}}})
	if got := fmt.Sprint(must(s.Clusters())); got != "[{[4] 2}]" {
		t.Errorf("got %s", got)
	}
}

// Each line of the file has a kind, a sketch of made-up items, and its answers. Users keep such sketches, so the file never changes.
func TestVersion1StillOpens(t *testing.T) {
	const path = "testdata/version1.tsv"
	items := madeUp(600)
	if _, err := os.Stat(path); err != nil && *rewrite && version == 1 {
		var text []byte
		for _, spec := range small {
			s := sketchOf(spec, items)
			stored := s.Append(nil)
			text = fmt.Appendf(text, "%s\t%x\t%s\n", spec.Kind, stored, answers(s, s))
		}
		must(0, os.WriteFile(path, text, 0o644))
	}
	lines := strings.Split(string(must(os.ReadFile(path))), "\n")
	for i, spec := range small {
		fields := strings.Split(lines[i], "\t")
		old, fresh := must(Decode(string(must(hex.DecodeString(fields[1]))))), sketchOf(spec, items)
		// Joining and comparing with a fresh one shows that hashes and planes are still drawn alike.
		if got := answers(old, fresh); got != fields[2] {
			t.Errorf("%s answers %s, and once answered %s", spec.Kind, got, fields[2])
		}
		if spec.Kind < DFT {
			must(0, old.Merge(fresh))
		}
		if got := answers(old, old); spec.Kind <= FM && got != fields[2] {
			t.Errorf("%s counts %s once the same items are merged in, want %s", spec.Kind, got, fields[2])
		}
	}
}

func unsealed(s *Sketch) []byte {
	data := s.Append(nil)
	return data[:len(data)-4]
}

func sealed(data []byte) string {
	return string(binary.LittleEndian.AppendUint32(slices.Clone(data), crc32.ChecksumIEEE(data)))
}

func TestDecodeRefuses(t *testing.T) {
	for _, spec := range small {
		data := unsealed(sketchOf(spec, madeUp(600)))
		flipped := []byte(sealed(data))
		flipped[len(data)/2] ^= 1
		for name, c := range map[string]struct {
			text string
			want error
		}{
			"nothing":     {"", errForeign},
			"a wrong bit": {string(flipped), errForeign},
			"a short end": {sealed(data[:len(data)-8]), errForeign},
			"version 0":   {sealed(append([]byte{mark, 0}, data[2:]...)), errForeign},
			"version 2":   {sealed(append([]byte{mark, 2}, data[2:]...)), errNewer},
		} {
			if _, err := Decode(c.text); !errors.Is(err, c.want) {
				t.Errorf("%s with %s: got %v, want %v", spec.Kind, name, err, c.want)
			}
		}
	}
}

// samples has a sketch of each kind in each form that it takes as it fills, without the checksum.
func samples() (all [][]byte) {
	items := madeUp(3000)
	for i := range items {
		items[i].Hash = uint64(i)
	}
	for _, spec := range small {
		for _, n := range []int{0, 3, 20, 100, 400, 3000} {
			if spec.Kind <= FM || n == 3 || n == 400 {
				all = append(all, unsealed(sketchOf(spec, items[:n])))
			}
		}
	}
	return all
}

var extra = madeUp(40)

// exercise gives data a true checksum, and does to whatever Decode accepts all that can be done to a sketch.
func exercise(t *testing.T, data []byte) {
	var before, after runtime.MemStats
	runtime.ReadMemStats(&before)
	defer func() {
		if fault := recover(); fault != nil {
			t.Errorf("%x: %v\n%s", data, fault, debug.Stack())
		}
	}()
	s, err := Decode(sealed(data))
	if runtime.ReadMemStats(&after); after.TotalAlloc-before.TotalAlloc > 4*MostBytes {
		t.Errorf("%x took %d bytes", data, after.TotalAlloc-before.TotalAlloc)
	}
	if err != nil || s.FixedBytes() > 1<<16 {
		return
	}
	answers(s, s)
	other := s.New()
	for i := range extra {
		_, _ = s.Add(&extra[i]), other.Add(&extra[i])
	}
	_, _ = other.Merge(must(Decode(sealed(data)))), s.Merge(other)
	answers(s, s)
	s.Append(make([]byte, 0, s.Bytes()))
}

// lopsided returns an HLL of items that were picked so that half of its buckets lie far above the rest.
func lopsided() *Sketch {
	s := Spec{Kind: HLL, Of: "text", Error: 0.2, Confidence: 0.9}.New()
	one := must(hll.NewHllSketch(8, hll.TgtHllTypeHll8))
	for hash, picked := uint64(0), 0; picked < 180; hash++ {
		_, _ = one.Reset(), one.UpdateUInt64(hash)
		if coupon := must(one.ToCompactSlice()); coupon[11]>>2 >= 15 {
			_, picked = s.Add(&Item{Hash: hash}), picked+1
		}
	}
	return s
}

func TestALopsidedHLLReadsBack(t *testing.T) {
	shared.Long(t)
	s := lopsided()
	data := s.Append(nil)
	if _, err := s.body.(*hyperLogLog).GetResult(hll.TgtHllTypeHll4); err == nil {
		t.Fatal("it fits in four bits a bucket, and so is not lopsided")
	}
	if got, want := must(must(Decode(string(data))).Distinct()), must(s.Distinct()); got != want {
		t.Errorf("it counts %d, and counted %d", got, want)
	}
}

func FuzzDecode(f *testing.F) {
	for _, data := range samples() {
		f.Add(data)
	}
	if !testing.Short() {
		data := lopsided().Append(nil)
		f.Add(data[:len(data)-crc32.Size])
	}
	f.Fuzz(exercise)
}

// This runs without -fuzz, and changes each byte of the bodies' headers, where the sizes are.
func TestDecodeSurvivesDamage(t *testing.T) {
	const specBytes = 32
	for _, data := range samples() {
		for at := specBytes; at < min(len(data), specBytes+44) && !t.Failed(); at++ {
			for _, flip := range []byte{1, 8, 0x40, 0xff} {
				damaged := slices.Clone(data)
				damaged[at] ^= flip
				exercise(t, damaged)
			}
		}
	}
}

func FuzzChains(f *testing.F) {
	var c Chains
	for i := range 30 {
		if c.Add("key", 3, 10, 1); i%10 == 0 {
			f.Add(c.Append(nil))
		}
	}
	f.Fuzz(func(_ *testing.T, data []byte) {
		var c Chains
		if c.Read(string(data)) != nil {
			return
		}
		for range 20 {
			c.Add("key", 3, 2, 1) // a shorter window, whose items expire before their successors come
			c.Sample()
		}
	})
}
