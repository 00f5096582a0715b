package service

import (
	"cmp"
	"errors"
	"fmt"
	"io/fs"
	"net"
	"net/url"
	"os"
	"path"
	"path/filepath"
	"slices"
	"strings"

	"github.com/weir/weir/internal/diag"
	"github.com/weir/weir/internal/document"
	"github.com/weir/weir/internal/remote"
	"github.com/weir/weir/internal/syntax"
)

// Reach is what the operator lets requests name. The zero value is nothing but the examples.
type Reach struct {
	// Read and Write are folders. One that may be written may be read.
	Read, Write []string
	// Hosts are HOST or HOST:PORT, and Variables names. Both may have * in them.
	Hosts, Variables []string
	// Tables are the stored tables that SQL and sinks may change, or * for all.
	Tables []string
	// BarredPaths and BarredVariables are the service's own secrets, which nothing allows.
	BarredPaths, BarredVariables []string
	// Examples is their folder.
	Examples string
}

// settled unpacks the examples, and spells each folder without links.
func (r Reach) settled(home string, examples fs.FS) (_ Reach, err error) {
	r.Examples, r.BarredPaths = filepath.Join(home, "examples"), append(slices.Clone(r.BarredPaths), home)
	if err = unpack(r.Examples, examples); err != nil {
		return r, fmt.Errorf("unpack the examples: %w", err)
	}
	for _, paths := range []*[]string{&r.Read, &r.Write, &r.BarredPaths} {
		*paths = slices.Clone(*paths)
		for i, given := range *paths {
			if (*paths)[i], err = realPath(given); err != nil {
				return r, diag.Errorf(diag.Pos{}, "cannot allow %q: %v", given, err)
			} else if info, err := os.Stat((*paths)[i]); paths != &r.BarredPaths && (err != nil || !info.IsDir()) {
				return r, diag.Errorf(diag.Pos{}, "cannot allow %q, which is not a folder", given)
			}
		}
	}
	for _, pattern := range slices.Concat(r.Hosts, r.Variables) {
		if pattern == "" || strings.ContainsAny(pattern, `/\${} `) {
			return r, diag.Errorf(diag.Pos{}, "cannot allow %q; write a host as flink.example or kafka-*:9092, and a variable as its bare name", pattern)
		}
	}
	r.Examples, err = realPath(r.Examples)
	return r, err
}

// unpack leaves alone the files that are as they should be, since deployments may be reading them.
func unpack(folder string, files fs.FS) error {
	if files == nil {
		return os.MkdirAll(folder, 0o700)
	}
	return fs.WalkDir(files, ".", func(name string, entry fs.DirEntry, err error) error {
		to := filepath.Join(folder, name)
		if err != nil || entry.IsDir() {
			return errors.Join(err, os.MkdirAll(to, 0o700))
		}
		want, err := fs.ReadFile(files, name)
		if have, _ := os.ReadFile(to); err != nil || slices.Equal(have, want) {
			return err
		}
		return os.WriteFile(to, want, 0o600)
	})
}

// realPath follows the links in a path, whose end need not exist.
func realPath(name string) (string, error) {
	name, err := filepath.Abs(name)
	if err != nil {
		return "", err
	}
	if resolved, err := filepath.EvalSymlinks(name); err == nil {
		return resolved, nil
	} else if _, there := os.Lstat(name); there == nil || filepath.Dir(name) == name {
		return "", errors.New("it is a link that leads nowhere")
	}
	folder, err := realPath(filepath.Dir(name))
	return filepath.Join(folder, filepath.Base(name)), err
}

func (r Reach) readable() []string { return slices.Concat(r.Read, r.Write) }

// base is where a request's relative paths start.
func (r Reach) base() string { return append(r.readable(), r.Examples)[0] }

func within(name string, folders ...string) bool {
	return slices.ContainsFunc(folders, func(folder string) bool {
		rest, err := filepath.Rel(folder, name)
		return err == nil && (rest == "." || filepath.IsLocal(rest))
	})
}

func matches(patterns []string, name string) bool {
	return slices.ContainsFunc(patterns, func(pattern string) bool {
		matched, _ := path.Match(strings.NewReplacer("[", `\[`, "]", `\]`).Replace(pattern), name) // brackets are an IPv6 address's
		return matched
	})
}

// writtenKeys name what a workflow writes.
var writtenKeys = []string{"to", "late", "rejects", "checkpoints", "save"}

// guard returns the [document.Guard] of a request. It tells read of each path or glob that it lets be read.
func (r Reach) guard(read func(string)) document.Guard {
	return func(key string, l document.Location) error {
		if err := r.permitVariables(l); err != nil {
			return err
		}
		writes := slices.Contains(writtenKeys, key)
		table, stored := l.Table()
		switch _, unset := document.Expand(l.Text); {
		case unset != nil:
			return unset
		case l.String() != l.Text:
			return errors.New("the service keeps what it is sent, so write the password as ${NAME}")
		case key == "token" && !document.IsVariable(l.Text):
			return errors.New("the service keeps what it is sent, so write the token as ${NAME}")
		case key == "token", l.Text == "", writes && (l.IsStandard() || l.Text == os.DevNull):
			return nil
		case stored && writes:
			return r.permitChange(syntax.Name{Text: table})
		case stored: // tables are the operator's own, wherever their files are
			return nil
		case l.IsStandard():
			return errors.New("the service has no standard input")
		case key == "slurm" && l.Text == "sinfo":
			return r.permitHost("sinfo", "", "sinfo")
		case !l.IsFile():
			return r.permitAddress(l, writes)
		}
		err := r.permitFiles(l.Reveal(), l.Text, writes)
		if err == nil && !writes {
			read(l.Reveal())
		}
		return err
	}
}

func (r Reach) permitVariables(l document.Location) error {
	for _, name := range l.Variables() {
		if !matches(r.Variables, name) || slices.Contains(r.BarredVariables, name) {
			return fmt.Errorf("the service may not use the variable %s; whoever starts it can allow that with --allow-env", name)
		}
	}
	return nil
}

// permitFiles judges a path or a glob, and calls it shown.
func (r Reach) permitFiles(pattern, shown string, writes bool) error {
	if !filepath.IsAbs(pattern) || slices.Contains(strings.Split(filepath.ToSlash(pattern), "/"), "..") {
		return fmt.Errorf("write %q without .. in it", shown)
	}
	if err := r.permitFile(pattern, shown, writes); err != nil {
		return err
	}
	found, _ := filepath.Glob(pattern) // whoever opens it will tell of a bad pattern
	for _, name := range found {
		if err := r.permitFile(name, shown, writes); err != nil {
			return err
		}
	}
	return nil
}

func (r Reach) permitFile(name, shown string, writes bool) error {
	folders, verb := r.readable(), "read"
	if writes {
		folders, verb = r.Write, "write"
	}
	name, err := realPath(name)
	switch {
	case err == nil && !writes && within(name, r.Examples):
		return nil
	case err != nil || !within(name, folders...):
		return fmt.Errorf("the service may not %s %q; whoever starts it can allow a folder with --allow-%[1]s", verb, shown)
	case within(name, r.BarredPaths...):
		return fmt.Errorf("%q is the service's own", shown)
	}
	if info, err := os.Stat(name); err == nil && !info.Mode().IsRegular() && !info.IsDir() {
		return fmt.Errorf("%q is a pipe or a device, and the service takes only files", shown)
	}
	return nil
}

// usualPorts has the schemes that Weir speaks.
var usualPorts = map[string]string{"http": "80", "https": "443", "kafka": "9092", "mqtt": "1883", "mqtts": "8883", "sc": "15002"}

// permitAddress reads an address as whatever will use it does.
func (r Reach) permitAddress(l document.Location, writes bool) error {
	scheme, _, _ := strings.Cut(l.Reveal(), "://")
	if !slices.Contains([]string{"kafka", "mqtt", "mqtts"}, scheme) {
		u, err := url.Parse(l.Reveal())
		if err != nil {
			return fmt.Errorf("%q is not an address", l)
		} else if strings.Contains(l.Text, "?") || strings.Contains(l.Text, "token=") {
			return errors.New("the service keeps what it is sent, so an address may have no query; give a token as token: ${NAME}")
		} else if u.Scheme == "file" {
			return r.permitFiles(u.Path, l.Text, writes)
		}
		return r.permitHost(u.Host, u.Scheme, l.Text)
	}
	hosts, files, err := remote.Reaches(l)
	if err != nil {
		return err
	}
	for _, shown := range hosts {
		expanded, _ := document.Expand(shown) // the guard has seen to that
		for host := range strings.SplitSeq(expanded, ",") {
			err = cmp.Or(err, r.permitHost(host, scheme, shown))
		}
	}
	for _, shown := range files {
		file, _ := document.Expand(shown)
		err = cmp.Or(err, r.permitFiles(file, shown, false))
	}
	return err
}

func (r Reach) permitHost(address, scheme, shown string) error {
	host, port, err := net.SplitHostPort(address)
	if err != nil {
		host, port = strings.Trim(address, "[]"), usualPorts[scheme]
	}
	host, allowed := strings.ToLower(host), make([]string, len(r.Hosts))
	for i, pattern := range r.Hosts {
		allowed[i] = strings.ToLower(pattern)
	}
	plain := host != "" && !strings.ContainsFunc(host, func(c rune) bool { return !strings.ContainsRune("abcdefghijklmnopqrstuvwxyz0123456789.-_:", c) })
	if !plain || !matches(allowed, net.JoinHostPort(host, port)) && !matches(allowed, host) {
		return fmt.Errorf("the service may not reach %s; whoever starts it can allow a host with --allow-host", shown)
	}
	return nil
}
