package promise

import (
	"encoding"
	"encoding/json"
	"errors"
	"fmt"
	"io/fs"
	"maps"
	"os"
	"path/filepath"
	"reflect"
	"slices"
	"testing"
	"time"
)

// Fixture returns a file in a format that users have stored. With -rewrite, one that is absent is first made by
// write. One that is there is never written again: it stands for what an earlier release left.
func Fixture(t testing.TB, path string, write func() []byte) []byte {
	t.Helper()
	path, err := filepath.Abs(path) // write may leave this folder
	if err != nil {
		t.Fatal(err)
	}
	data, err := os.ReadFile(path)
	if errors.Is(err, fs.ErrNotExist) && rewriting() {
		if data = write(); !t.Failed() {
			err = errors.Join(os.MkdirAll(filepath.Dir(path), 0o755), os.WriteFile(path, data, 0o644))
		}
	}
	if err != nil {
		t.Fatalf("%v; a new fixture is written with -rewrite", err)
	}
	return data
}

// JSON fails if a T that is decoded from a fixture, and encoded again, has lost any of its values. A new fixture has every field set.
func JSON[T any](t testing.TB, path string) {
	t.Helper()
	stored := Fixture(t, path, func() []byte {
		var full T
		new(filler).fill(reflect.ValueOf(&full).Elem(), nil)
		text, err := json.Marshal(&full)
		if err != nil {
			t.Fatal(err)
		}
		return append(text, '\n')
	})
	if lost, err := lostBy[T](stored); err != nil || lost != nil {
		t.Errorf("%s is no longer read whole. It loses %v, with the error %v", path, lost, err)
	}
}

func lostBy[T any](stored []byte) ([]string, error) {
	var value T
	if err := json.Unmarshal(stored, &value); err != nil {
		return nil, err
	}
	var before, after any
	again, err := json.Marshal(&value)
	err = errors.Join(err, json.Unmarshal(stored, &before), json.Unmarshal(again, &after))
	return lost("", before, after), err
}

// lost returns the paths of the values in before that after lacks.
func lost(path string, before, after any) (paths []string) {
	switch before := before.(type) {
	case nil:
	case map[string]any:
		object, _ := after.(map[string]any)
		for _, key := range slices.Sorted(maps.Keys(before)) {
			paths = append(paths, lost(path+"."+key, before[key], object[key])...)
		}
	case []any:
		list, _ := after.([]any)
		if len(list) != len(before) {
			return []string{path}
		}
		for i := range before {
			paths = append(paths, lost(fmt.Sprint(path, "[", i, "]"), before[i], list[i])...)
		}
	default:
		if before != after {
			return []string{path}
		}
	}
	return paths
}

// A filler gives each field a value of its own. It passes over a type within itself, and one that decodes in its own way.
type filler struct{ count int }

func (f *filler) fill(v reflect.Value, within []reflect.Type) {
	if slices.Contains(within, v.Type()) {
		return
	}
	within, f.count = append(within, v.Type()), f.count%100+1
	if v.CanSet() {
		switch own := v.Addr().Interface().(type) {
		case *time.Time:
			*own = time.Unix(int64(f.count), 0).UTC()
			return
		case *json.RawMessage:
			*own = fmt.Append(nil, f.count)
			return
		case json.Unmarshaler, encoding.TextUnmarshaler:
			return
		}
	}
	switch kind := v.Kind(); {
	case kind == reflect.Struct: // even one that is not exported may be embedded
		for field, value := range v.Fields() {
			if field.IsExported() || field.Anonymous {
				f.fill(value, within)
			}
		}
	case !v.CanSet():
	case kind == reflect.Bool:
		v.SetBool(true)
	case kind == reflect.String:
		v.SetString(fmt.Sprint("s", f.count))
	case v.CanInt() || v.CanUint() || v.CanFloat():
		v.Set(reflect.ValueOf(f.count).Convert(v.Type()))
	case kind == reflect.Pointer:
		v.Set(reflect.New(v.Type().Elem()))
		f.fill(v.Elem(), within)
	case kind == reflect.Slice:
		v.Set(reflect.MakeSlice(v.Type(), 1, 1))
		f.fill(v.Index(0), within)
	case kind == reflect.Map:
		key, value := reflect.New(v.Type().Key()).Elem(), reflect.New(v.Type().Elem()).Elem()
		f.fill(key, within)
		f.fill(value, within)
		v.Set(reflect.MakeMap(v.Type()))
		v.SetMapIndex(key, value)
	}
}
