package jsonscan_test

import (
	"encoding/json"
	"fmt"
	"math/rand/v2"
	"testing"

	"github.com/weir/weir/internal/search/jsonscan"
)

// agree checks that the scanner reads text as encoding/json does, or that both refuse it.
func agree[T comparable](t *testing.T, text string, read func(*jsonscan.Scanner) T) {
	t.Helper()
	var want T
	wantErr := json.Unmarshal([]byte(text), &want)
	s := jsonscan.New([]byte(text))
	got := read(s)
	if err := s.Finish(); (err != nil) != (wantErr != nil) || err == nil && got != want {
		t.Errorf("%s: got %v, %v; want %v, %v", text, got, err, want, wantErr)
	}
}

func TestNumbers(t *testing.T) {
	texts := []string{
		"0", "-0", " 12 ", "1e3", "1E+3", "1.5e-320", "18446744073709551617", "0.1234567890123456789",
		"", "-", "+1", "01", "-01", "1.", ".5", "1e", "1e+", "1e999", "0x10", "1 2", "Infinity",
	}
	random := rand.New(rand.NewPCG(1, 1))
	for range 20_000 {
		texts = append(texts, fmt.Sprintf("%.*f", random.IntN(18), random.ExpFloat64()*float64(random.IntN(1000))))
	}
	for _, text := range texts {
		agree(t, text, (*jsonscan.Scanner).Number)
	}
}

func TestStrings(t *testing.T) {
	for _, text := range []string{
		`""`, `"plain"`, `"größe"`, `"a\"b\\"`, `"\ud83d\udea2\n\/"`,
		`"open`, `"open\`, `"\q"`, `"\u12"`, "\"a\tb\"", "\"a\nb\"", `bare`,
	} {
		agree(t, text, (*jsonscan.Scanner).Text)
	}
}

func TestLists(t *testing.T) {
	for _, text := range []string{`[]`, `[true]`, `[ false , true ]`, `[`, `[,true]`, `[true,]`, `[true true]`, `[tru]`, `[true}`} {
		agree(t, text, func(s *jsonscan.Scanner) (values [2]bool) {
			s.List()
			for i := 0; s.NextElement(); i++ {
				values[i] = s.Bool()
			}
			return values
		})
	}
}
