package text

import (
	"fmt"
	"strings"
	"unicode"

	"golang.org/x/text/encoding/charmap"

	"github.com/weir/weir/internal/diag"
)

// Charset finds the single-byte encoding that an XML file declares. It is nil for one that is UTF-8 after [Unpack].
func Charset(encoding string) (*charmap.Charmap, error) {
	squeeze := func(name string) string {
		return strings.Join(strings.FieldsFunc(strings.ToLower(name), func(r rune) bool { return !unicode.IsLetter(r) && !unicode.IsDigit(r) }), "")
	}
	name := strings.Replace(squeeze(encoding), "cp125", "windows125", 1)
	switch name {
	case "utf8", "utf16", "utf16le", "utf16be", "usascii", "ascii":
		return nil, nil
	case "latin1":
		name = "iso88591"
	}
	for _, known := range charmap.All {
		if set, ok := known.(*charmap.Charmap); ok && squeeze(fmt.Sprint(known)) == name {
			return set, nil
		}
	}
	return nil, diag.Errorf(diag.Pos{}, "Weir cannot read the encoding %.40q; save the file as UTF-8", encoding)
}

// DeclaredEncoding returns what the inside of an XML declaration names as the encoding, if it names one.
func DeclaredEncoding(declaration string) (encoding string, has bool) {
	_, rest, has := strings.Cut(declaration, "encoding")
	rest = strings.TrimLeft(rest, " \t\r\n='\"")
	if end := strings.IndexAny(rest, " \t\r\n'\""); end >= 0 {
		rest = rest[:end]
	}
	return rest, has
}
