package pgwire

import (
	"slices"
	"strconv"
	"strings"

	"github.com/weir/weir/internal/batch"
	"github.com/weir/weir/internal/syntax"
	"github.com/weir/weir/internal/version"
)

// A command is a statement about the session or the server, which reads no source. The zero value is the empty statement.
type command struct {
	// tag says what was done. If it is empty, the command passes for a SELECT.
	tag     string
	columns batch.Schema
	run     func(*portal) (*batch.Batch, error)
}

func action(tag string, do func() error) *command {
	return &command{tag: tag, run: func(*portal) (*batch.Batch, error) { return nil, do() }}
}

// A block is the statements from BEGIN to COMMIT, or else one round of messages. It is no transaction:
// each write takes effect at once. It only keeps portals and local settings, which drivers count on.
type block struct {
	open, wrote bool
	// settings hide the session's, and before has those as they were at BEGIN.
	settings, before map[*setting]string
}

func (c *session) endBlock() {
	c.closePortals()
	c.block = block{}
}

// words are what is left of a statement.
type words []syntax.Word

// accept takes these keywords or symbols if all of them come next.
func (w *words) accept(keys ...string) bool {
	if len(*w) < len(keys) || !slices.EqualFunc((*w)[:len(keys)], keys, func(word syntax.Word, key string) bool { return word.Key == key }) {
		return false
	}
	*w = (*w)[len(keys):]
	return true
}

func (w *words) take() (word syntax.Word) {
	if len(*w) > 0 {
		word, *w = (*w)[0], (*w)[1:]
	}
	return word
}

// rest takes all that is left, as the value of a setting.
func (w *words) rest() string {
	var text strings.Builder
	for len(*w) > 0 {
		if word := w.take(); word.Key == "," {
			text.WriteString(", ")
		} else {
			text.WriteString(word.Text)
		}
	}
	return text.String()
}

// commandOf returns nil for a statement that is the backend's.
func (c *session) commandOf(piece syntax.Piece) (cmd *command, err error) {
	w := words(piece.Words)
	verb := w.take().Key
	switch verb {
	case "begin", "start":
		cmd, err = c.begin(&w)
	case "commit", "end", "rollback", "abort":
		cmd, err = c.finish(&w, verb == "rollback" || verb == "abort")
	case "savepoint", "release":
		err = errSavepoint
	case "set":
		cmd, err = c.setCommand(&w)
	case "reset":
		cmd, err = c.resetCommand(&w)
	case "show":
		cmd, err = c.show(&w)
	case "discard", "deallocate":
		cmd, err = c.discard(&w, verb)
	case "declare", "fetch", "move", "close", "prepare", "execute", "listen", "unlisten", "notify":
		err = faultf(notSupported, "%s is not supported; use the driver's own prepared statements and fetch size", strings.ToUpper(verb))
	case "select":
		if cmd, err = c.facts(w); cmd != nil || err != nil {
			return cmd, err
		}
		return c.catalogue(piece)
	default:
		return c.catalogue(piece)
	}
	if err == nil && len(w) > 0 {
		err = faultf(syntaxError, "expected the end of %s, found %q", strings.ToUpper(verb), w[0].Text)
	}
	return cmd, err
}

var errSavepoint = faultf(notSupported, "Weir has no transactions, and so no savepoints")

// modes reads what may follow BEGIN, and returns "on" for READ ONLY, "off" for READ WRITE, or else "".
func modes(w *words) (only string, err error) {
	for {
		switch {
		case w.accept(","), w.accept("deferrable"), w.accept("not", "deferrable"):
		case w.accept("isolation", "level", "read", "committed"), w.accept("isolation", "level", "read", "uncommitted"):
		case w.accept("isolation", "level"):
			return "", faultf(notSupported, "Weir has no transactions, so the only isolation level is READ COMMITTED")
		case w.accept("read", "only"):
			only = "on"
		case w.accept("read", "write"):
			only = "off"
		default:
			return only, nil
		}
	}
}

func (c *session) begin(w *words) (*command, error) {
	_ = w.accept("transaction") || w.accept("work")
	only, err := modes(w)
	return action("BEGIN", func() error {
		if !c.block.open {
			c.block.open, c.block.before = true, c.snapshot()
		}
		if only == "" {
			return nil
		}
		return c.setLocal(readOnly, only)
	}), err
}

func (c *session) finish(w *words, undo bool) (*command, error) {
	if _ = w.accept("transaction") || w.accept("work"); w.accept("to") {
		return nil, errSavepoint
	}
	tag := "COMMIT"
	if undo {
		tag = "ROLLBACK"
	}
	return action(tag, func() error {
		ended := c.block
		if c.endBlock(); undo && ended.open {
			c.settings = ended.before
		}
		if undo && ended.wrote {
			return faultf(notSupported, "nothing was rolled back: Weir has no transactions, and each write took effect when it ran")
		}
		return nil
	}), nil
}

// setting takes a setting's name.
func (w *words) setting() (*setting, error) {
	switch {
	case w.accept("time", "zone"):
		return timeZone, nil
	case w.accept("transaction", "isolation", "level"):
		return isolation, nil
	case w.accept("names"):
		return clientEncoding, nil
	case w.accept("schema"):
		return searchPath, nil
	}
	return knownSetting(w.take().Text)
}

func knownSetting(name string) (*setting, error) {
	if s := settingNamed(name); s != nil {
		return s, nil
	}
	return nil, faultf(noObject, "Weir has no setting %q; SHOW ALL lists them", name)
}

func (c *session) setCommand(w *words) (*command, error) {
	if forSession := w.accept("session", "characteristics", "as", "transaction"); forSession || w.accept("transaction") {
		only, err := modes(w)
		return action("SET", func() error {
			if only == "" {
				return nil
			} else if forSession {
				return c.set(defaultReadOnly, only)
			}
			return c.setLocal(readOnly, only)
		}), err
	}
	set := c.set
	if !w.accept("session") && w.accept("local") {
		set = c.setLocal
	}
	s, err := w.setting()
	if _ = w.accept("=") || w.accept("to"); w.accept("default") {
		return action("SET", func() error { c.reset(s); return nil }), err
	}
	value := sendable(w.rest())
	return action("SET", func() error { return set(s, value) }), err
}

func (c *session) resetCommand(w *words) (_ *command, err error) {
	which := settings
	if !w.accept("all") {
		which = make([]*setting, 1)
		which[0], err = w.setting()
	}
	return action("RESET", func() error { c.reset(which...); return nil }), err
}

func (c *session) discard(w *words, verb string) (*command, error) {
	if w.accept("prepare"); w.accept("all") {
		return action(strings.ToUpper(verb)+" ALL", func() error {
			if clear(c.statements); verb == "discard" {
				c.reset(settings...)
				c.closePortals()
			}
			return nil
		}), nil
	} else if verb == "discard" {
		return nil, faultf(notSupported, "DISCARD takes only ALL")
	}
	name := w.take().Text
	return action("DEALLOCATE", func() error {
		_, err := c.statementNamed(name)
		delete(c.statements, name)
		return err
	}), nil
}

// listing is a command whose columns are all text. A value may be nil.
func listing(tag string, names []string, list func(*portal) ([][]any, error)) *command {
	cmd := &command{tag: tag}
	for _, name := range names {
		cmd.columns = append(cmd.columns, batch.Column{Name: name, Type: batch.String.Type()})
	}
	cmd.run = func(p *portal) (*batch.Batch, error) {
		rows, err := list(p)
		b := batch.New(cmd.columns.Types())
		for _, row := range rows {
			b.AppendValues(row...)
		}
		return b, err
	}
	return cmd
}

func (c *session) show(w *words) (*command, error) {
	if w.accept("all") {
		return listing("SHOW", []string{"name", "setting"}, func(*portal) (rows [][]any, _ error) {
			for _, s := range settings {
				rows = append(rows, []any{s.name, c.get(s)})
			}
			return rows, nil
		}), nil
	}
	s, err := w.setting()
	if err != nil {
		return nil, err
	}
	return listing("SHOW", []string{s.name}, func(*portal) ([][]any, error) { return [][]any{{c.get(s)}}, nil }), nil
}

// facts answers a SELECT of nothing but version(), current_user and their like. For any other it returns nil.
func (c *session) facts(w words) (*command, error) {
	var names []string
	var values []func() string
	for more := true; more; more = w.accept(",") {
		w.accept("pg_catalog", ".")
		name := w.take().Key
		value, err := c.fact(name, &w)
		if value == nil {
			return nil, err
		}
		if w.accept("as") {
			name = w.take().Text
		}
		names, values = append(names, name), append(values, value)
	}
	if len(w) > 0 || len(names) > 100 {
		return nil, nil
	}
	return listing("", names, func(*portal) ([][]any, error) {
		row := make([]any, len(values))
		for i, value := range values {
			row[i] = value()
		}
		return [][]any{row}, nil
	}), nil
}

func (c *session) fact(name string, w *words) (func() string, error) {
	var value string
	switch called := w.accept("(", ")"); {
	case name == "version" && called:
		value = "PostgreSQL " + serverVersion + " protocol, served by Weir " + version.Release()
	case name == "current_database" && called, name == "current_catalog":
		value = databaseName
	case name == "current_schema":
		value = schemaName
	case name == "current_user", name == "session_user":
		value = sendable(c.user)
	case name == "pg_backend_pid" && called:
		value = strconv.Itoa(int(c.id))
	case name == "current_setting" && w.accept("("):
		argument := w.take()
		if !argument.IsString || !w.accept(")") {
			return nil, nil
		}
		s, err := knownSetting(argument.Text)
		if err != nil {
			return nil, err
		}
		return func() string { return c.get(s) }, nil
	default:
		return nil, nil
	}
	return func() string { return value }, nil
}
