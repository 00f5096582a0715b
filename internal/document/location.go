package document

import (
	"encoding/json"
	"errors"
	"fmt"
	"os"
	"path/filepath"
	"regexp"
	"slices"
	"strings"
	"sync"

	"github.com/weir/weir/internal/diag"
)

var variable = sync.OnceValue(func() *regexp.Regexp { return regexp.MustCompile(`\$\{[A-Za-z_][A-Za-z0-9_]*\}`) })

// A Location is a path or an address, which may take secrets from the environment
// as ${NAME}. It holds and prints only the names: the values are looked up by
// [Location.Reveal] at the moment of use.
type Location struct {
	Text string   // as written
	Pos  diag.Pos // where it was written
	Dir  string   // what a relative path starts from; empty for the working directory
}

// ParseScalar reads a location, and checks that its variables are set.
func (l *Location) ParseScalar(text string, at diag.Pos) error {
	if text == "" {
		return errors.New("it is empty")
	}
	if _, err := Expand(text); err != nil {
		return err
	}
	*l = locate(text, at)
	return nil
}

func locate(text string, at diag.Pos) Location {
	return Location{Text: text, Pos: at, Dir: filepath.Dir(at.File)}
}

// Variables names those that it takes from the environment.
func (l Location) Variables() (names []string) {
	for _, ref := range variable().FindAllString(l.Text, -1) {
		names = append(names, ref[2:len(ref)-1])
	}
	return names
}

// Expand puts its value in place of each ${NAME}. The result must not be shown, logged or stored.
func Expand(text string) (string, error) {
	for _, ref := range variable().FindAllString(text, -1) {
		if secret(ref) == "" {
			return "", fmt.Errorf("the environment variable %s is not set", ref[2:len(ref)-1])
		}
	}
	return variable().ReplaceAllStringFunc(text, secret), nil
}

// IsVariable reports whether text is one ${NAME}, and so can be shown.
func IsVariable(text string) bool { return text != "" && variable().FindString(text) == text }

// DescribeScalar names the type.
func (Location) DescribeScalar() (name, pattern string) { return "location", "" }

func secret(ref string) string { return os.Getenv(ref[2 : len(ref)-1]) }

// String shows the location without its secrets, or a password written into an address.
func (l Location) String() string {
	scheme, rest, _ := strings.Cut(l.Text, "://")
	authority, _, _ := strings.Cut(rest, "/")
	if at := strings.LastIndex(authority, "@"); at >= 0 {
		if user, password, ok := strings.Cut(authority[:at], ":"); ok && variable().FindString(password) != password {
			return scheme + "://" + user + ":***" + rest[at:]
		}
	}
	return l.Text
}

// IsStandard reports whether the location is "-": standard input or output.
func (l Location) IsStandard() bool { return l.Text == "-" }

// IsFile reports whether the location is a path or "-", rather than an address.
func (l Location) IsFile() bool {
	return !strings.Contains(l.expand(), "://") && !strings.HasPrefix(l.Text, TablePrefix)
}

// TablePrefix begins the location of a stored table.
const TablePrefix = "table:"

// Table returns the name of the stored table that the location is, if it is one.
func (l Location) Table() (name string, is bool) {
	if !strings.HasPrefix(l.Text, TablePrefix) {
		return "", false
	}
	return strings.TrimPrefix(l.expand(), TablePrefix), true
}

// IsLocal reports whether the location is a file or a table, and so means another on another machine.
func (l Location) IsLocal() bool { return l.IsFile() || strings.HasPrefix(l.Text, TablePrefix) }

func (l Location) expand() string { return variable().ReplaceAllStringFunc(l.Text, secret) }

// Reveal returns the real path or address. It must not be shown, logged or stored.
func (l Location) Reveal() string {
	text := l.expand()
	if l.IsStandard() || !l.IsFile() || filepath.IsAbs(text) || l.Dir == "" || l.Dir == "." {
		return text
	}
	return filepath.Join(l.Dir, text)
}

// Canonical is [Location.Reveal] spelled so that two names of one file are equal.
func (l Location) Canonical() string {
	if path, err := filepath.Abs(l.Reveal()); err == nil && l.IsFile() && !l.IsStandard() {
		return path
	}
	return l.Reveal()
}

// Redact replaces the location's secrets in text by their names.
func (l Location) Redact(text string) string {
	var pairs []string
	refs := variable().FindAllString(l.Text, -1)
	slices.SortStableFunc(refs, func(a, b string) int { return len(secret(b)) - len(secret(a)) }) // one may begin with another
	for _, ref := range refs {
		if value := secret(ref); value != "" {
			pairs = append(pairs, value, ref, filepath.Clean(value), ref)
		}
	}
	return strings.NewReplacer(pairs...).Replace(text)
}

// MarshalJSON writes the location as it was written, for another machine to look its variables up. A relative path starts afresh there.
func (l Location) MarshalJSON() ([]byte, error) {
	if l.String() != l.Text {
		return nil, diag.Errorf(l.Pos, "a password that is written out would have to be sent to other machines; write it as ${NAME}, and set that variable on each")
	}
	return json.Marshal(l.Text)
}

// UnmarshalJSON reads what MarshalJSON wrote.
func (l *Location) UnmarshalJSON(data []byte) error {
	if err := json.Unmarshal(data, &l.Text); err != nil || l.Text == "" {
		return err
	}
	return l.ParseScalar(l.Text, diag.Pos{})
}
