package xes

import (
	"bytes"
	"errors"
	"io"
	"slices"

	"golang.org/x/text/encoding/charmap"

	"github.com/weir/weir/internal/diag"
	"github.com/weir/weir/internal/format/text"
)

const (
	// MaxDepth is how deep elements may nest.
	MaxDepth = 64
	// MaxToken is the most bytes in one tag, comment or stretch of text.
	MaxToken = 16 << 20
	// maxSettings is the most XML attributes in one tag.
	maxSettings = 64
	window      = 128 << 10
)

// errShort means that the buffer ends within a token.
var errShort = errors.New("more input is needed")

// A scanner yields the tags of an XML document, and checks that they nest. It is several times quicker than
// encoding/xml, since it allocates nothing, and it knows no entities but XML's own five.
type scanner struct {
	file string
	in   io.Reader
	buf  []byte
	// start is where the current token begins in buf, and next where it ends. line is that of buf[counted].
	start, next   int
	line, counted int
	ended         bool

	// names has those of the open elements end to end, and opened where each begins.
	names  []byte
	opened []int

	// The current tag, valid until the next. An empty element opens and closes at once.
	name          []byte // without its prefix
	opens, closes bool
	key, value    []byte // the settings of those names, or nil
	usual         bool   // it has no others, and settings is stale
	settings      []setting
	scratch       []byte
	// texts counts the stretches of text between tags that were not blank.
	texts int

	// charset is nil for UTF-8. Once that is settled, by a declaration or by a character, it is not guessed at.
	charset *charmap.Charmap
	settled bool
	guessed diag.Pos
}

// A setting is an attribute in XML's sense.
type setting struct{ name, value []byte }

// all lists the current tag's settings.
func (s *scanner) all() []setting {
	if s.usual {
		s.settings, s.usual = append(s.settings[:0], setting{[]byte("key"), s.key}, setting{[]byte("value"), s.value}), false
	}
	return s.settings
}

func (s *scanner) get(name string) (value []byte, has bool) {
	for i := range s.all() {
		if string(s.settings[i].name) == name {
			return s.settings[i].value, true
		}
	}
	return nil, false
}

// pos is the place of the current token.
func (s *scanner) pos() diag.Pos {
	s.line, s.counted = s.line+bytes.Count(s.buf[s.counted:s.start], []byte{'\n'}), s.start
	return diag.Pos{File: s.file, Line: s.line + 1}
}

func (s *scanner) errorf(format string, args ...any) error {
	return diag.Errorf(s.pos(), format, args...)
}

// scan moves to the next tag, or returns io.EOF where the document may end.
func (s *scanner) scan() error {
	for {
		s.start = s.next
		isTag, err := s.token()
		if err == nil && isTag {
			return nil
		} else if errors.Is(err, errShort) {
			err = s.refill()
		}
		if err != nil {
			return err
		}
	}
}

// refill keeps the token in hand, and at least doubles what there is of it.
func (s *scanner) refill() error {
	switch rest := s.buf[s.start:]; {
	case s.ended && len(s.opened) == 0 && skipSpace(rest, 0) == len(rest):
		return io.EOF
	case s.ended && len(s.opened) == 0:
		return s.errorf("the file ends in the middle of a tag, or has text after the log")
	case s.ended:
		return s.errorf("the log is truncated: the file ends inside <%.40s>; copy or export it again", s.innermost())
	case len(rest) >= MaxToken:
		return s.errorf("a tag, comment or stretch of text is longer than the limit of %d MiB; look for a missing quote or >", MaxToken>>20)
	}
	s.pos()
	kept := copy(s.buf, s.buf[s.start:])
	s.buf, s.start, s.next, s.counted = slices.Grow(s.buf[:kept], max(window, kept)), 0, 0, 0
	for len(s.buf) <= 2*kept && len(s.buf) < min(cap(s.buf), MaxToken) && !s.ended {
		n, err := s.in.Read(s.buf[len(s.buf):min(cap(s.buf), MaxToken)])
		if s.buf, s.ended = s.buf[:len(s.buf)+n], errors.Is(err, io.EOF); err != nil && !s.ended {
			s.start = len(s.buf)
			return s.placed(err)
		}
	}
	return nil
}

// placed gives a mistake the current line, if it has none.
func (s *scanner) placed(err error) error {
	if mistake, ok := errors.AsType[*diag.Error](err); ok && mistake.Pos.Line == 0 {
		return s.errorf("%s", mistake.Message)
	}
	return err
}

func (s *scanner) innermost() []byte { return s.names[s.opened[len(s.opened)-1]:] }

func skipSpace(b []byte, i int) int {
	for i < len(b) && (b[i] == '\t' || b[i] == ' ' || b[i] == '\n' || b[i] == '\r') {
		i++
	}
	return i
}

// nameBytes has a bit for each ASCII character that a name may hold.
const nameBytes, nameBytesHigh uint64 = 1<<'-' | 1<<'.' | 0x3ff<<'0' | 1<<':', 0x3ffffff<<('A'-64) | 1<<('_'-64) | 0x3ffffff<<('a'-64)

func skipName(b []byte, i int) int {
	for ; i < len(b); i++ {
		if c := b[i]; c-'a' >= 26 && c < 0x80 && (nameBytes>>c|nameBytesHigh>>(c-64))&1 == 0 {
			break
		}
	}
	return i
}

// token passes over one tag, comment or the like, and any blanks before it.
func (s *scanner) token() (isTag bool, err error) {
	b := s.buf
	i := skipSpace(b, s.start)
	if i+1 >= len(b) {
		return false, errShort
	}
	if s.start = i; b[i] != '<' {
		return false, s.text()
	}
	switch b[i+1] {
	case '/':
		return true, s.endTag()
	case '?':
		return false, s.instruction()
	case '!':
		return false, s.aside()
	}
	if s.usualTag() {
		return true, nil
	}
	return true, s.startTag()
}

// usualTag takes <type key="…" value="…"/> with nothing to unescape, which nearly all of a log is.
func (s *scanner) usualTag() bool {
	const beforeKey, beforeValue, after = ` key="`, `" value="`, `"/>`
	b, name := s.buf, s.start+1
	if name+8 > len(b) {
		return false
	}
	i := name + lowerCaseRun(b[name:])
	key := i + len(beforeKey)
	if i == name || key > len(b) || string(b[i:i+len(beforeKey)]) != beforeKey {
		return false
	}
	j := skipPlain(b, key)
	value := j + len(beforeValue)
	if value > len(b) || string(b[j:j+len(beforeValue)]) != beforeValue {
		return false
	}
	k := skipPlain(b, value)
	if k+len(after) > len(b) || string(b[k:k+len(after)]) != after || len(s.opened) == MaxDepth {
		return false
	}
	s.name, s.opens, s.closes, s.next = b[name:i], true, true, k+len(after)
	s.key, s.value, s.usual = b[key:j], b[value:k], true
	return true
}

func (s *scanner) startTag() (err error) {
	b := s.buf
	i := skipName(b, s.start+1)
	name := b[s.start+1 : i]
	if len(name) == 0 {
		return s.errorf("a < begins no tag; in text, write it as &lt;")
	}
	s.settings, s.scratch, s.usual = s.settings[:0], s.scratch[:0], false
	for i = skipSpace(b, i); i < len(b) && b[i] != '>' && b[i] != '/'; i = skipSpace(b, i) {
		if i, err = s.setting(i); err != nil {
			return err
		}
	}
	if s.closes = i < len(b) && b[i] == '/'; s.closes {
		i++
	}
	switch {
	case i >= len(b):
		return errShort
	case b[i] != '>':
		return s.errorf("the tag <%.40s> has a stray /", name)
	case len(s.opened) == MaxDepth:
		return s.errorf("elements nest deeper than the limit of %d", MaxDepth)
	case !s.closes:
		s.opened, s.names = append(s.opened, len(s.names)), append(s.names, name...)
	}
	s.key, _ = s.get("key")
	s.value, _ = s.get("value")
	s.name, s.opens, s.next = name[bytes.IndexByte(name, ':')+1:], true, i+1
	return nil
}

// setting reads name="value" at i, and returns where it ends.
func (s *scanner) setting(i int) (int, error) {
	b := s.buf
	end := skipName(b, i)
	equals := skipSpace(b, end)
	quote := skipSpace(b, equals+1)
	switch {
	case quote >= len(b):
		return 0, errShort
	case end == i || b[equals] != '=' || b[quote] != '"' && b[quote] != '\'':
		return 0, s.errorf(`the tag should go on with name="value" or end with >, and has %.20q`, b[i:quote+1])
	case len(s.settings) == maxSettings:
		return 0, s.errorf("the tag has more than the limit of %d XML attributes", maxSettings)
	}
	length := bytes.IndexByte(b[quote+1:], b[quote])
	if length < 0 {
		return 0, errShort
	}
	if _, twice := s.get(string(b[i:end])); twice {
		return 0, s.errorf("the tag has %.40s twice", b[i:end])
	}
	value, err := s.unescape(b[quote+1 : quote+1+length])
	s.settings = append(s.settings, setting{b[i:end], value})
	return quote + length + 2, err
}

func (s *scanner) endTag() error {
	b := s.buf
	end := skipName(b, s.start+2)
	i := skipSpace(b, end)
	switch name := b[s.start+2 : end]; {
	case i >= len(b):
		return errShort
	case len(s.opened) == 0:
		return s.errorf("</%.40s> closes nothing", name)
	case b[i] != '>' || !bytes.Equal(name, s.innermost()):
		return s.errorf("</%.40s> should come here, not %.42q", s.innermost(), b[s.start:i+1])
	}
	last := len(s.opened) - 1
	s.names, s.opened = s.names[:s.opened[last]], s.opened[:last]
	s.opens, s.closes, s.next = false, true, i+1
	return nil
}

// through passes over all up to and including a mark, and returns what lies between that and the token's opening.
func (s *scanner) through(opening, mark string) ([]byte, error) {
	from := s.start + len(opening)
	length := bytes.Index(s.buf[from:], []byte(mark))
	if length < 0 {
		return nil, errShort
	}
	s.next = from + length + len(mark)
	return s.buf[from : from+length], nil
}

func (s *scanner) text() error {
	content, err := s.through("", "<")
	if err != nil {
		return err
	} else if len(s.opened) == 0 {
		return s.errorf("there is text outside the log: %.20q", content)
	}
	s.next, s.texts, s.scratch = s.next-1, s.texts+1, s.scratch[:0]
	_, err = s.unescape(content)
	return err
}

func (s *scanner) instruction() error {
	content, err := s.through("<?", "?>")
	if end := skipName(content, 0); err == nil && string(content[:end]) == "xml" && !s.settled && s.charset == nil {
		if encoding, has := text.DeclaredEncoding(string(content)); has {
			return s.declare(encoding)
		}
	}
	return err
}

// aside passes over a comment, a CDATA section or a document type. It refuses one that could declare entities, and fetches none.
func (s *scanner) aside() (err error) {
	const comment, data, doctype = "<!--", "<![CDATA[", "<!DOCTYPE"
	switch rest := s.buf[s.start:]; {
	case bytes.HasPrefix(rest, []byte(comment)):
		_, err = s.through(comment, "-->")
	case len(rest) < len(data):
		err = errShort
	case bytes.HasPrefix(rest, []byte(data)):
		if _, err = s.through(data, "]]>"); err == nil {
			s.texts++
		}
	case bytes.HasPrefix(rest, []byte(doctype)):
		err = s.documentType(rest)
	default:
		err = s.errorf("%.12q begins no comment, CDATA section or document type", rest)
	}
	return err
}

func (s *scanner) documentType(rest []byte) error {
	var quote byte
	for i, c := range rest[1:] {
		switch {
		case c == quote && quote != 0:
			quote = 0
		case quote != 0:
		case c == '"' || c == '\'':
			quote = c
		case c == '[' || c == '<':
			return s.errorf("the file has a DTD, whose entities Weir does not expand; remove the DOCTYPE, and write their values out")
		case c == '>':
			s.next = s.start + i + 2
			return nil
		}
	}
	return errShort
}
