package syntax

import (
	"cmp"
	"strings"
	"unicode/utf8"

	"github.com/weir/weir/internal/diag"
)

// A lexer splits text into tokens. Where it can tell what a mistake stands for, it
// reports the mistake and gives the parser the intended token.
type lexer struct {
	rest   string
	margin int      // the column at which each line begins
	pos    diag.Pos // of rest
	start  diag.Pos // of the token being read
	tokens []token
	open   []token // brackets not yet closed
	errs   *diag.List
	broken bool // the tokens are unfit to parse
}

// lex returns tokens whose brackets balance and whose last is an endToken, or else none.
func lex(text string, at diag.Pos, errs *diag.List) []token {
	at.Line, at.Column = cmp.Or(at.Line, 1), cmp.Or(at.Column, 1)
	if len(text) > MaxLength {
		errs.Addf(at, "the SQL is %d bytes long, and the limit is %d; put long lists of values in a file and join it",
			len(text), MaxLength)
		return nil
	}
	if !utf8.ValidString(text) {
		errs.Addf(at, "the SQL is not valid UTF-8; save it in that encoding")
		return nil
	}
	l := lexer{rest: strings.TrimPrefix(text, "\uFEFF"), margin: at.Column, pos: at, errs: errs}
	end := at
	for l.skipBlanks(); l.rest != "" && !l.broken; l.skipBlanks() {
		l.start = l.pos
		l.scan()
		end = l.pos
		l.broken = l.broken || errs.Len() >= MaxErrors
	}
	if len(l.open) > 0 && !l.broken {
		l.unclosedBracket()
	}
	if l.broken {
		return nil
	}
	l.start = end
	l.emit(endToken, "", "")
	return l.tokens
}

func (l *lexer) take(bytes int) string {
	taken := l.rest[:bytes]
	l.rest = l.rest[bytes:]
	for _, r := range taken {
		l.pos.Column++
		if r == '\n' {
			l.pos.Line, l.pos.Column = l.pos.Line+1, l.margin
		}
	}
	return taken
}

func (l *lexer) takeWhile(match func(rune) bool) string {
	return l.take(len(l.rest) - len(strings.TrimLeftFunc(l.rest, match)))
}

func (l *lexer) emit(kind tokenKind, text, key string) {
	l.tokens = append(l.tokens, token{
		kind: kind, text: text, key: key,
		line: int32(l.start.Line), column: int32(l.start.Column), depth: int32(len(l.open)),
	})
}

// stop reports a mistake after which the rest of the text cannot be trusted.
func (l *lexer) stop(format string, args ...any) {
	l.errs.Addf(l.start, format, args...)
	l.broken = true
}

func (l *lexer) skipBlanks() {
	for !l.broken {
		l.takeWhile(isBlank)
		switch {
		case strings.HasPrefix(l.rest, "--"):
			l.takeWhile(func(r rune) bool { return r != '\n' && r != '\r' })
		case strings.HasPrefix(l.rest, "/*"):
			l.blockComment()
		default:
			return
		}
	}
}

// blockComment skips a comment, and any nested in it.
func (l *lexer) blockComment() {
	depth := 0
	for i := 0; i+1 < len(l.rest); i++ {
		switch l.rest[i : i+2] {
		case "/*":
			depth, i = depth+1, i+1
		case "*/":
			depth, i = depth-1, i+1
		}
		if depth == 0 {
			l.take(i + 1)
			return
		}
	}
	l.start = l.pos
	l.stop("this comment is never closed; end it with */")
}

func (l *lexer) scan() {
	r, _ := utf8.DecodeRuneInString(l.rest)
	switch {
	case isNameStart(r):
		word := l.takeWhile(isNamePart)
		l.emit(wordToken, word, strings.ToLower(word))
	case isDigit(r) || r == '.' && digitsEnd(l.rest, 1) > 1:
		l.number()
	case r == '\'':
		l.quoted(stringToken, "'")
	case r == '"':
		l.quoted(quotedToken, `"`)
	case r == '`':
		l.errs.Addf(l.start, `backticks do not quote names; use double quotes, as in "my column"`)
		l.quoted(quotedToken, "`")
	case r == '‘' || r == '’':
		l.errs.Addf(l.start, "%c is a curly quote; write strings in straight ones, as in 'text'", r)
		l.quoted(stringToken, "‘’'")
	case r == '“' || r == '”' || r == '„':
		l.errs.Addf(l.start, `%c is a curly quote; use straight ones: "name" for a column, 'text' for a string`, r)
		l.quoted(quotedToken, `“”"`)
	default:
		l.symbol(r)
	}
}

// quoted reads up to any one of the closing quotes. Doubled, a quote stands for itself.
func (l *lexer) quoted(kind tokenKind, closers string) {
	l.takeRune()
	var text strings.Builder
	for {
		length := strings.IndexAny(l.rest, closers)
		switch {
		case length < 0 && kind == stringToken:
			l.stop("this string is never closed; end it with ', and write '' for a quote inside it")
			return
		case length < 0:
			l.stop(`this quoted name is never closed; end it with "`)
			return
		}
		text.WriteString(l.take(length))
		if !strings.HasPrefix(l.rest, l.takeRune()) {
			break
		}
		text.WriteString(l.takeRune())
	}
	if kind == quotedToken && text.Len() == 0 {
		l.errs.Addf(l.start, "a name cannot be empty; the empty string is ''")
	}
	l.emit(kind, text.String(), "")
}

func (l *lexer) takeRune() string {
	_, size := utf8.DecodeRuneInString(l.rest)
	return l.take(size)
}

// digitsEnd returns the index after the digits that begin at text[i].
func digitsEnd(text string, i int) int {
	for i < len(text) && isDigit(rune(text[i])) {
		i++
	}
	return i
}

func (l *lexer) number() {
	end := digitsEnd(l.rest, 0)
	if strings.HasPrefix(l.rest[end:], ".") {
		end = digitsEnd(l.rest, end+1)
	}
	if exponent := end + 1; exponent < len(l.rest) && (l.rest[end] == 'e' || l.rest[end] == 'E') {
		if l.rest[exponent] == '+' || l.rest[exponent] == '-' {
			exponent++
		}
		if after := digitsEnd(l.rest, exponent); after > exponent {
			end = after
		}
	}
	number := l.take(end)
	if junk := l.takeWhile(isNamePart); junk != "" {
		l.stop("%s is not a number; write a duration as INTERVAL '10' MINUTE, "+
			"a name that begins with a digit in double quotes, and a file's name in single quotes", token{kind: numberToken, text: number + junk})
	}
	l.emit(numberToken, number, "")
}

// symbols lists the longer before their prefixes.
var symbols = []struct{ text, key, complaint string }{
	{text: "==", key: "=", complaint: `SQL compares with "=", not "=="`},
	{text: "&&", key: "and", complaint: `SQL joins conditions with AND, not "&&"`},
	{text: "!=", key: "<>"}, {text: "<>"}, {text: "<="}, {text: ">="}, {text: "||"}, {text: "::"}, {text: "=>"},
	{text: "!~*"}, {text: "!~"}, {text: "~*"}, {text: "~"},
	{text: "!", key: "not", complaint: `SQL negates with NOT, not "!"`},
	{text: "≤", key: "<=", complaint: `write "<=" for "≤"`},
	{text: "≥", key: ">=", complaint: `write ">=" for "≥"`},
	{text: "≠", key: "<>", complaint: `write "<>" for "≠"`},
	{text: "−", key: "-", complaint: `"−" is a typographic minus; write "-"`},
	{text: "–", key: "-", complaint: `"–" is a dash; write "-"`},
}

func (l *lexer) symbol(r rune) {
	for _, s := range symbols {
		if strings.HasPrefix(l.rest, s.text) {
			if s.complaint != "" {
				l.errs.Addf(l.start, "%s", s.complaint)
			}
			l.emit(symbolToken, l.take(len(s.text)), cmp.Or(s.key, s.text))
			return
		}
	}
	// A character that SQL has no use for is a symbol too: the parser says what it expected instead.
	text := l.takeRune()
	if r == ')' || r == ']' {
		l.closeBracket(text)
	}
	l.emit(symbolToken, text, text)
	if r == '(' || r == '[' {
		l.open = append(l.open, l.tokens[len(l.tokens)-1])
		if len(l.open) > MaxNesting {
			l.stop(tooNested, MaxNesting)
		}
	}
}

func closerOf(bracket token) string {
	if bracket.key == "[" {
		return "]"
	}
	return ")"
}

func (l *lexer) closeBracket(closer string) {
	switch last := len(l.open) - 1; {
	case last < 0:
		l.stop("this %q closes nothing; remove it, or add the opening bracket", closer)
	case closerOf(l.open[last]) != closer:
		l.unclosedBracket()
	default:
		l.open = l.open[:last]
	}
}

func (l *lexer) unclosedBracket() {
	bracket := l.open[len(l.open)-1]
	l.start.Line, l.start.Column = int(bracket.line), int(bracket.column)
	l.stop("this %s is never closed; add %q", bracket, closerOf(bracket))
}
