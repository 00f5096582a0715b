package provider

import (
	"context"
	"errors"
	"os"
	"path/filepath"
	"slices"
	"strings"
	"testing"
	"time"
)

const secret = "sesame-4711"

var router = Node{"router", "postgres://weir:${NODE_PASSWORD}@db1/weir"}

func script(t *testing.T, body string) string {
	t.Setenv("NODE_PASSWORD", secret)
	path := filepath.Join(t.TempDir(), "a provider; $HOME")
	if err := os.WriteFile(path, []byte("#!/bin/sh\n"+body), 0o700); err != nil {
		t.Fatal(err)
	}
	return path
}

func wantError(t *testing.T, err error, want string) {
	t.Helper()
	if err == nil || !strings.Contains(err.Error(), want) || strings.Contains(err.Error(), secret) {
		t.Errorf("got %v, want an error with %q and no secret", err, want)
	}
}

func TestTheShippedCommandLendsFromAPool(t *testing.T) {
	t.Setenv("NODE_PASSWORD", secret)
	p, have := Command("../../../deploy/lend-node"), []Node{router}
	for _, name := range []string{"db2", "db3"} {
		want := Node{name, "postgres://weir:${NODE_PASSWORD}@" + name + ":5432/weir"}
		for range 2 {
			if got, err := p.Acquire(t.Context(), "ais", have); err != nil || got != want {
				t.Fatalf("acquired %v, %v; want %v", got, err, want)
			}
		}
		have = append(have, want)
	}
	_, err := p.Acquire(t.Context(), "ais", have)
	wantError(t, err, "acquire: every server is in use")
	if got, err := p.Releasable(t.Context(), "ais", have[:2]); err != nil || !slices.Equal(got, []string{"db2"}) {
		t.Errorf("releasable: %v, %v", got, err)
	}
	if err := p.Release(t.Context(), "ais", have[1]); err != nil {
		t.Error(err)
	}
}

func TestCommandGetsEachNameAsOneArgument(t *testing.T) {
	p := Command(script(t, `printf '<%s>' "$@" >&2; exit 1`))
	_, err := p.Acquire(t.Context(), "ais", []Node{router, {Name: "two words *"}})
	wantError(t, err, "<acquire><ais><router><two words *>")
	wantError(t, p.Release(t.Context(), "ais", router), "<release><ais><router>")
}

func TestCommandsMistakesAreNamed(t *testing.T) {
	for body, want := range map[string]string{
		`exit 7`: "exit status 7",
		`echo trying >&2; printf 'no\033[2J room\n\n' >&2; exit 1`: "acquire: no [2J room",
		`echo "login $NODE_PASSWORD failed" >&2; exit 1`:           "login ${NODE_PASSWORD} failed",
		`true`:                                                           "must print only NAME ADDRESS",
		`echo starting; echo b postgres://b/d`:                           "must print only NAME ADDRESS",
		`echo --b postgres://b/d`:                                        "must print only NAME ADDRESS",
		`echo "postgres://u:$NODE_PASSWORD@b/d b"`:                       "must print only NAME ADDRESS",
		`echo "b postgres://u:$NODE_PASSWORD@b/d"`:                       "would be kept with its password",
		`echo 'b postgres://u:${NO_SUCH_VARIABLE}@b/d'`:                  "NO_SUCH_VARIABLE is not set",
		`echo b http://b`:                                                "is like postgres://",
		`echo router postgres://b/d`:                                     "router, which the table has already",
		`echo 'b ` + router.Address + `'`:                                "router, which the table has already",
		`head -c 5000000 /dev/zero`:                                      "printed more than 4 MiB",
		`head -c 5000000 /dev/zero >&2; echo >&2; echo full >&2; exit 1`: "acquire: full",
	} {
		_, err := Command(script(t, body)).Acquire(t.Context(), "ais", []Node{router})
		wantError(t, err, want)
	}
	_, err := Command("no-such-provider").Acquire(t.Context(), "ais", nil)
	wantError(t, err, "no-such-provider is not on PATH")
	_, err = Command("./lend --zone a").Acquire(t.Context(), "ais", nil)
	wantError(t, err, "with no arguments")
}

func TestCommandMayWriteAsWindowsDoesAndLeaveAServerRunning(t *testing.T) {
	p := Command(script(t, `sleep 5 & printf '\357\273\277b\tpostgres://b/d\r\n'`))
	if got, err := p.Acquire(t.Context(), "ais", nil); err != nil || got != (Node{"b", "postgres://b/d"}) {
		t.Errorf("acquired %v, %v", got, err)
	}
}

func TestCommandIsStoppedWithItsChildren(t *testing.T) {
	wantError(t, command{script(t, "sleep 600"), 50 * time.Millisecond}.Release(t.Context(), "ais", router), "did not end within 50ms")

	program := script(t, `(trap 'touch "$0.stopped"; exit' TERM; touch "$0.started"; sleep 600 & wait) & wait`)
	ctx, cancel := context.WithCancel(t.Context())
	go func() {
		defer cancel()
		for _, err := os.Stat(program + ".started"); err != nil && ctx.Err() == nil; _, err = os.Stat(program + ".started") {
			time.Sleep(time.Millisecond)
		}
	}()
	if err := Command(program).Release(ctx, "ais", router); !errors.Is(err, context.Canceled) {
		t.Errorf("got %v", err)
	}
	if _, err := os.Stat(program + ".stopped"); err != nil {
		t.Errorf("its child was not told to stop: %v", err)
	}
}
