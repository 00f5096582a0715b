package expr

import (
	"crypto/md5"
	"encoding/hex"
	"errors"
	"math"
	"strings"
	"unicode"
	"unicode/utf8"

	"github.com/weir/weir/internal/batch"
)

func stringFunctions() []*function {
	text, integer := texts.Type, integers.Type
	return []*function{
		define("length char_length character_length", "The number of characters, or of bytes.", unary(texts, integers, countChars), unary(blobs, integers, countBytes)),
		define("octet_length", "The number of bytes.", unary(texts, integers, countBytes), unary(blobs, integers, countBytes)),
		define("lower", "In lower case.", rewritten(appendLower)),
		define("upper", "In upper case.", rewritten(appendUpper)),
		define("initcap", "With a capital for each word, and the rest in lower case.", rewritten(appendCapitalized)),
		define("btrim trim", "Without spaces, or any of the given characters, at either end.", trimming(strings.Trim)...),
		define("ltrim", "The same, at the start.", trimming(strings.TrimLeft)...),
		define("rtrim", "The same, at the end.", trimming(strings.TrimRight)...),
		define("substring substr", "`substring(s, from, count)` counts from 1, and runs to the end with no count.",
			binary(texts, integers, texts, charsFrom), custom(takes(text, integer, integer), text, substring)),
		define("left", "The first n characters, or all but the last -n.", binary(texts, integers, texts, left)),
		define("right", "The last n characters, or all but the first -n.", binary(texts, integers, texts, right)),
		define("strpos", "`strpos(s, part)` is where part first starts, from 1, or else 0.", binary(texts, texts, integers, position)),
		define("replace", "`replace(s, old, new)` replaces every old.", written(takes(text, text, text), mayFail, writeReplaced)),
		define("concat", "Joins values as text, leaving out NULLs.", custom(takes(anything), text, concat).repeated()),
		define("concat_ws", "Joins the other values with the first between them, leaving out NULLs.", custom(takes(text, anything), text, concatSeparated).repeated()),
		define("lpad", "`lpad(s, n, fill)` makes s n characters long, cutting its end or filling on the left, by default with spaces.", padding(true)...),
		define("rpad", "The same, filling on the right.", padding(false)...),
		define("repeat", "The string n times.", written(takes(text, integer), mayFail, writeRepeated)),
		define("reverse", "The characters in reverse order.", rewritten(appendReversed)),
		define("split_part", "`split_part(s, separator, n)` is the nth part, from the end if n is negative, or else empty.",
			custom(takes(text, text, integer), text, splitPart)),
		define("starts_with", "Whether the first starts with the second.", binary(texts, texts, booleans, strings.HasPrefix)),
		define("ends_with", "Whether the first ends with the second.", binary(texts, texts, booleans, strings.HasSuffix)),
		define("regexp_like", "`regexp_like(s, pattern, flags)` is whether the pattern matches anywhere, as `~` gives. The flag `i` ignores case.",
			custom(takes(text, text), booleans.Type, regexpLike), custom(takes(text, text, text), booleans.Type, regexpLike)),
		define("regexp_replace", "`regexp_replace(s, pattern, new, flags)` replaces the first match, or all with the flag `g`. In new, `\\1` is a group and `\\&` the match.",
			custom(takes(text, text, text), text, regexpReplace), custom(takes(text, text, text, text), text, regexpReplace)),
		define("md5", "The MD5 hash, in hexadecimal.", rewritten(appendMD5), written(takes(blobs.Type), cannotFail, ofFirst(appendMD5))),
	}
}

func ofFirst(f func(dst []byte, s string) []byte) writer {
	return func(dst []byte, args []*batch.Vector, row int32) ([]byte, error) {
		return f(dst, args[0].Strings[row]), nil
	}
}

func rewritten(f func(dst []byte, s string) []byte) overload {
	return written(takes(texts.Type), cannotFail, ofFirst(f))
}

func countChars(s string) int64 { return int64(utf8.RuneCountInString(s)) }
func countBytes(s string) int64 { return int64(len(s)) }

// skipChars returns the offset after the first n characters of s, or after all there are.
func skipChars(s string, n int64) int {
	if n >= int64(len(s)) {
		return len(s)
	}
	for offset := range s {
		if n <= 0 {
			return offset
		}
		n--
	}
	return len(s)
}

func appendLower(dst []byte, s string) []byte { return appendCased(dst, s, 'A', unicode.ToLower) }
func appendUpper(dst []byte, s string) []byte { return appendCased(dst, s, 'a', unicode.ToUpper) }

// appendCased changes the case of the 26 letters from first on, and leaves what is not ASCII to convert.
func appendCased(dst []byte, s string, first byte, convert func(rune) rune) []byte {
	start := len(dst)
	dst = append(dst, s...)
	var all byte
	for i, c := range dst[start:] {
		all |= c
		dst[start+i] = c ^ byte(bit(c-first < 26))<<5
	}
	if all >= utf8.RuneSelf {
		dst = dst[:start]
		for _, r := range s {
			dst = utf8.AppendRune(dst, convert(r))
		}
	}
	return dst
}

func appendCapitalized(dst []byte, s string) []byte {
	inWord := false
	for _, r := range s {
		if inWord {
			dst = utf8.AppendRune(dst, unicode.ToLower(r))
		} else {
			dst = utf8.AppendRune(dst, unicode.ToUpper(r))
		}
		inWord = unicode.IsLetter(r) || unicode.IsDigit(r)
	}
	return dst
}

func appendReversed(dst []byte, s string) []byte {
	for s != "" {
		_, size := utf8.DecodeLastRuneInString(s)
		dst, s = append(dst, s[len(s)-size:]...), s[:len(s)-size]
	}
	return dst
}

func appendMD5(dst []byte, s string) []byte {
	start := len(dst)
	dst = append(dst, s...)
	sum := md5.Sum(dst[start:])
	return hex.AppendEncode(dst[:start], sum[:])
}

func trimming(trim func(s, chars string) string) []overload {
	return []overload{unary(texts, texts, func(s string) string { return trim(s, " ") }), binary(texts, texts, texts, trim)}
}

func charsFrom(s string, from int64) string { return s[skipChars(s, max(from, 1)-1):] }

func substring(at site, args []*Expr) (*Expr, error) {
	errNegative := errors.New("the count cannot be negative")
	count, known := constantOf[int64](args[2])
	return at.call(texts.Type, !known || count < 0, tryEachRow(texts, func(args []*batch.Vector, row int32) (string, error) {
		from, count := args[1].Ints[row], args[2].Ints[row]
		if count < 0 {
			return "", errNegative
		}
		if from < 1 { // the positions before the first use up some of the count
			count = max(count+from, 1) - 1
		}
		return left(charsFrom(args[0].Strings[row], from), count), nil
	}), args...), nil
}

func left(s string, n int64) string {
	if n < 0 {
		n += countChars(s)
	}
	return s[:skipChars(s, n)]
}

func right(s string, n int64) string {
	if n < 0 {
		return s[skipChars(s, -max(n, -math.MaxInt64)):]
	}
	return s[skipChars(s, countChars(s)-n):]
}

func position(s, part string) int64 {
	if offset := strings.Index(s, part); offset >= 0 {
		return countChars(s[:offset]) + 1
	}
	return 0
}

func writeReplaced(dst []byte, args []*batch.Vector, row int32) ([]byte, error) {
	s, old, limit := args[0].Strings[row], args[1].Strings[row], len(dst)+longestString
	for old != "" && len(dst) <= limit {
		before, after, found := strings.Cut(s, old)
		if !found {
			break
		}
		dst, s = append(append(dst, before...), args[2].Strings[row]...), after
	}
	return append(dst, s...), nil
}

func writeRepeated(dst []byte, args []*batch.Vector, row int32) ([]byte, error) {
	return appendRepeated(dst, args[0].Strings[row], args[1].Ints[row])
}

func appendRepeated(dst []byte, s string, count int64) ([]byte, error) {
	if s == "" {
		return dst, nil
	}
	if count > longestString/int64(len(s)) {
		return dst, errLongString
	}
	for range count {
		dst = append(dst, s...)
	}
	return dst, nil
}

func padding(onLeft bool) []overload {
	write := func(dst []byte, args []*batch.Vector, row int32) ([]byte, error) {
		width, fill := max(0, args[1].Ints[row]), " "
		if len(args) > 2 {
			fill = args[2].Strings[row]
		}
		s := left(args[0].Strings[row], width)
		if onLeft {
			dst, err := appendFill(dst, fill, width-countChars(s))
			return append(dst, s...), err
		}
		return appendFill(append(dst, s...), fill, width-countChars(s))
	}
	return []overload{written(takes(texts.Type, integers.Type), mayFail, write), written(takes(texts.Type, integers.Type, texts.Type), mayFail, write)}
}

func appendFill(dst []byte, fill string, chars int64) ([]byte, error) {
	each := max(1, countChars(fill))
	dst, err := appendRepeated(dst, fill, chars/each)
	return append(dst, left(fill, chars%each)...), err
}

func splitPart(at site, args []*Expr) (*Expr, error) {
	errZero := errors.New("parts count from 1")
	n, _ := constantOf[int64](args[2])
	return at.call(texts.Type, n == 0, tryEachRow(texts, func(args []*batch.Vector, row int32) (string, error) {
		if args[2].Ints[row] == 0 {
			return "", errZero
		}
		return nthPart(args[0].Strings[row], args[1].Strings[row], args[2].Ints[row]), nil
	}), args...), nil
}

func nthPart(s, separator string, n int64) string {
	if separator == "" {
		return s[:len(s)*bit(n == 1 || n == -1)]
	}
	if n < 0 {
		n += int64(strings.Count(s, separator)) + 2
	}
	for part := range strings.SplitSeq(s, separator) {
		if n--; n == 0 {
			return part
		}
	}
	return ""
}

// writeTexts writes each argument as Weir prints it.
func writeTexts(dst []byte, args []*batch.Vector, row int32) ([]byte, error) {
	for _, v := range args {
		dst = v.AppendText(dst, int(row))
	}
	return dst, nil
}

// writeBlobs writes each argument's bytes as they are.
func writeBlobs(dst []byte, args []*batch.Vector, row int32) ([]byte, error) {
	for _, v := range args {
		dst = append(dst, v.Strings[row]...)
	}
	return dst, nil
}

// joined is an overload of ||.
func joined(write writer, result batch.Type, params ...batch.Type) overload {
	return custom(params, result, func(at site, args []*Expr) (*Expr, error) {
		return at.callWithState(result, cannotFail, writeEach(write), args...), nil
	})
}

func concat(at site, args []*Expr) (*Expr, error) {
	return at.callWithNulls(texts.Type, cannotFail, writeEach(writeTexts), args...), nil
}

func concatSeparated(at site, args []*Expr) (*Expr, error) {
	whole := at.callWithNulls(texts.Type, cannotFail, writeEach(func(dst []byte, args []*batch.Vector, row int32) ([]byte, error) {
		first := true
		for _, v := range args[1:] {
			if v.IsNull(int(row)) {
				continue
			}
			if !first {
				dst = args[0].AppendText(dst, int(row))
			}
			dst, first = v.AppendText(dst, int(row)), false
		}
		return dst, nil
	}), args...)
	return choose(at.pos, []*Expr{nullTest(at.pos, args[0], false)}, []*Expr{whole, constant(at.pos, texts.Type, nil)}), nil
}
