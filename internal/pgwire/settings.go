package pgwire

import (
	"maps"
	"slices"
	"strconv"
	"strings"
	"time"

	"github.com/jackc/pgx/v5/pgproto3"

	"github.com/weir/weir/internal/version"
)

// serverVersion is that of the PostgreSQL whose protocol and text forms are followed.
const serverVersion = "14.0"

// A setting is what SHOW shows. SET takes only values that Weir honours, or that make no difference to it.
type setting struct {
	name, initial string
	// reported ones are sent to the client whenever they change.
	reported bool
	// accept returns the value that a given one stands for. If nil, the initial value is the only one.
	accept func(string) (string, bool)
}

func anything(value string) (string, bool) { return value, len(value) <= 256 }

// spellings accepts other names of a setting's only value.
func spellings(only string, others ...string) func(string) (string, bool) {
	return func(value string) (string, bool) {
		return only, strings.EqualFold(value, only) || slices.Contains(others, strings.ToLower(value))
	}
}

func onOrOff(value string) (string, bool) {
	if on, ok := spellings("on", "true", "yes", "1")(value); ok {
		return on, true
	}
	return spellings("off", "false", "no", "0")(value)
}

var (
	statementTimeout = &setting{name: "statement_timeout", initial: "0", accept: func(value string) (string, bool) {
		_, ok := timeoutOf(value)
		return value, ok
	}}
	// Each statement sees what had been written when it began.
	isolation       = &setting{name: "transaction_isolation", initial: "read committed", accept: spellings("read committed", "read uncommitted")}
	readOnly        = &setting{name: "transaction_read_only", initial: "off", accept: onOrOff}
	defaultReadOnly = &setting{name: "default_transaction_read_only", initial: "off", reported: true, accept: onOrOff}
	timeZone        = &setting{name: "TimeZone", initial: "UTC", reported: true, accept: spellings("UTC", "etc/utc", "gmt", "z", "0", "+00:00")}
	clientEncoding  = &setting{name: "client_encoding", initial: "UTF8", reported: true, accept: spellings("UTF8", "utf-8", "unicode")}
	searchPath      = &setting{name: "search_path", initial: "public", accept: spellings("public", "$user, public")}

	settings = []*setting{
		statementTimeout, isolation, readOnly, defaultReadOnly, timeZone, clientEncoding, searchPath,
		{name: "application_name", reported: true, accept: anything},
		{name: "bytea_output", initial: "hex"},
		{name: "client_min_messages", initial: "warning", accept: spellings("warning", "notice")},
		{name: "DateStyle", initial: "ISO, YMD", reported: true, accept: spellings("ISO, YMD", "iso", "iso, mdy", "iso, dmy")},
		{name: "default_transaction_isolation", initial: isolation.initial, accept: isolation.accept},
		{name: "extra_float_digits", initial: "1", accept: spellings("1", "2", "3")},
		{name: "integer_datetimes", initial: "on", reported: true},
		{name: "IntervalStyle", initial: "postgres", reported: true},
		{name: "is_superuser", initial: "off", reported: true},
		{name: "max_identifier_length", initial: "63"},
		{name: "server_encoding", initial: "UTF8", reported: true},
		{name: "server_version", initial: serverVersion + " (Weir " + version.Release() + ")", reported: true},
		{name: "server_version_num", initial: "140000"},
		{name: "standard_conforming_strings", initial: "on", reported: true},
	}
)

// timeoutOf reads milliseconds, or a number and its unit.
func timeoutOf(value string) (time.Duration, bool) {
	if _, err := strconv.Atoi(value); err == nil {
		value += "ms"
	}
	limit, err := time.ParseDuration(strings.Replace(strings.ReplaceAll(value, " ", ""), "min", "m", 1))
	return limit, err == nil && limit >= 0 && len(value) <= 32
}

func settingNamed(name string) *setting {
	if i := slices.IndexFunc(settings, func(s *setting) bool { return strings.EqualFold(s.name, name) }); i >= 0 {
		return settings[i]
	}
	return nil
}

func (c *session) get(s *setting) string {
	if value, ok := c.block.settings[s]; ok {
		return value
	} else if value, ok := c.settings[s]; ok {
		return value
	} else if s == readOnly {
		return c.get(defaultReadOnly)
	}
	return s.initial
}

func (s *setting) check(value string) (string, error) {
	accept := s.accept
	if accept == nil {
		accept = spellings(s.initial)
	}
	accepted, ok := accept(value)
	switch {
	case ok:
		return accepted, nil
	case accepted == s.initial && s != readOnly && s != defaultReadOnly:
		return "", faultf(notSupported, "Weir's %s is always %s, and cannot be %q", s.name, s.initial, value)
	}
	return "", faultf(invalidSetting, "%s cannot be %q", s.name, value)
}

// set changes a setting for the rest of the session.
func (c *session) set(s *setting, value string) error {
	if s == readOnly {
		return c.setLocal(s, value)
	}
	value, err := s.check(value)
	if err == nil {
		c.settings[s] = value
		delete(c.block.settings, s)
	}
	return err
}

// setLocal changes a setting until the block ends.
func (c *session) setLocal(s *setting, value string) error {
	value, err := s.check(value)
	if err != nil {
		return err
	} else if c.block.settings == nil {
		c.block.settings = map[*setting]string{}
	}
	c.block.settings[s] = value
	return nil
}

func (c *session) snapshot() map[*setting]string { return maps.Clone(c.settings) }

// reset goes back to what the session began with.
func (c *session) reset(which ...*setting) {
	for _, s := range which {
		delete(c.block.settings, s)
		if value, ok := c.initial[s]; ok {
			c.settings[s] = value
		} else {
			delete(c.settings, s)
		}
	}
}

func (c *session) reportSettings() {
	for _, s := range settings {
		if told, ok := c.reported[s]; s.reported && (!ok || told != c.get(s)) {
			c.reported[s] = c.get(s)
			c.send(&pgproto3.ParameterStatus{Name: s.name, Value: c.get(s)})
		}
	}
}
