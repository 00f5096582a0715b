package document

import (
	"cmp"
	"math"
	"reflect"
	"slices"
	"strconv"
	"strings"
	"time"

	"github.com/weir/weir/internal/diag"
)

// Decode fills the structs that targets point to from one mapping, whose keys they
// share. A single value stands for a list of one, and a *Node field keeps its value undecoded.
//
// It goes on past mistakes and returns them all. After a slip such as a misspelt key
// or a missing unit it fills in its best guess, so that later checks can run too;
// usable reports whether every mistake was of that kind.
func Decode(n *Node, targets ...any) (usable bool, err error) {
	var d decoder
	values := make([]reflect.Value, len(targets))
	for i, target := range targets {
		values[i] = reflect.ValueOf(target).Elem()
	}
	d.structs(n, Field{Key: "this"}, values...)
	return d.errs.Len() == d.slips, d.errs.Err()
}

type decoder struct {
	errs  diag.List
	slips int // among errs
}

func (d *decoder) expect(n *Node, f Field, shape Shape) bool {
	if n.Shape != shape {
		hint := ""
		if n.Shape == List && len(n.Items) == 1 && n.Items[0].Shape == Empty {
			hint = `; to mean standard input or output, write "-" in quotes`
		}
		d.errs.Addf(n.Pos, "%s must hold %v, not %v%s", f.Key, shape, n.Shape, hint)
	}
	return n.Shape == shape
}

func (d *decoder) structs(n *Node, outer Field, values ...reflect.Value) {
	var known []string
	for _, v := range values {
		for _, f := range Fields(v.Type()) {
			known = append(known, f.Key)
		}
	}
	if n.Shape == Scalar {
		d.errs.Addf(n.Pos, "%s must hold %v, not %v; write {KEY: VALUE}, and%s", outer.Key, Mapping, Scalar,
			strings.TrimPrefix(diag.Suggest("", slices.DeleteFunc(known, hidden)), ";"))
		return
	}
	if !d.expect(n, outer, Mapping) || !d.versionKnown(n, values[0]) {
		return
	}
	n = d.correctKeys(n, known)
	for _, v := range values {
		for _, f := range reflect.VisibleFields(v.Type()) {
			if f.IsExported() && f.Type == reflect.TypeFor[Where]() {
				v.FieldByIndex(f.Index).Set(reflect.ValueOf(Where{Pos: n.Pos, node: n}))
			}
		}
		for _, f := range Fields(v.Type()) {
			if value := n.Get(f.Key); value != nil && value.Shape != Empty {
				d.value(value, f, v.FieldByIndex(f.index))
			} else if f.Required {
				about, _, _ := strings.Cut(f.Doc, ". ")
				d.errs.Addf(n.Pos, "key %q is missing: %s", f.Key, strings.ToLower(about[:1])+strings.TrimSuffix(about[1:], "."))
			}
		}
	}
}

// correctKeys reports the unknown keys, and returns the mapping as it was probably meant.
func (d *decoder) correctKeys(n *Node, known []string) *Node {
	meant := *n
	meant.Keys = slices.Clone(n.Keys)
	for i, key := range n.Keys {
		if slices.Contains(known, key.Text) {
			continue
		}
		hint := diag.Suggest(key.Text, slices.DeleteFunc(slices.Clone(known), hidden))
		if near, ok := diag.Closest(key.Text, known); ok && meant.Get(near) == nil {
			meant.Keys[i] = &Node{Shape: Scalar, Pos: key.Pos, Text: near}
		} else if n.Items[i].Shape == Empty && i > 0 {
			hint = "; if it is the rest of the value before it, quote that value: a comma ends one inside braces"
		}
		d.errs.Addf(key.Pos, "unknown key %q%s", key.Text, hint)
		d.slips++
	}
	return &meant
}

func hidden(key string) bool { return strings.HasPrefix(key, "$") }

// versionKnown refuses a file from a newer Weir outright, since its other keys may mean anything.
func (d *decoder) versionKnown(n *Node, v reflect.Value) bool {
	version := n.Get("version")
	if _, versioned := v.Type().FieldByName("Version"); !versioned || version == nil || version.Text == currentVersion {
		return true
	}
	d.errs.Addf(version.Pos, "this Weir reads files of version %s, not %q; upgrade Weir, or correct the version", currentVersion, version.Text)
	return false
}

func (d *decoder) value(n *Node, f Field, v reflect.Value) {
	if v.Type() == reflect.TypeFor[*Node]() {
		v.Set(reflect.ValueOf(n))
		return
	}
	if v.Kind() == reflect.Pointer {
		v.Set(reflect.New(v.Type().Elem()))
		d.value(n, f, v.Elem())
		return
	}
	switch target := v.Addr().Interface().(type) {
	case Parser:
		d.scalar(n, f, v)
	case part:
		d.part(n, f, v.Field(0), target.partType())
	case entries:
		d.entries(n, f, v)
	default:
		switch v.Kind() {
		case reflect.Struct:
			d.structs(n, f, v)
		case reflect.Slice:
			d.list(n, f, v)
		default:
			d.scalar(n, f, v)
		}
	}
}

func (d *decoder) part(n *Node, f Field, pointer reflect.Value, t reflect.Type) {
	if n.Shape == Scalar {
		root, err := n.ReadNamed(f.Key)
		if d.errs.Add(err); root == nil {
			return
		}
		n = root
	}
	pointer.Set(reflect.New(t))
	d.structs(n, f, pointer.Elem())
}

func (d *decoder) list(n *Node, f Field, v reflect.Value) {
	items := n.Items
	if n.Shape != List {
		items = []*Node{n}
	}
	if len(items) == 0 && f.Required {
		d.errs.Addf(n.Pos, "%s needs at least one entry", f.Key)
	}
	v.Set(reflect.MakeSlice(v.Type(), len(items), len(items)))
	f.Key = "each entry of " + f.Key
	for i, item := range items {
		d.value(item, f, v.Index(i))
	}
}

func (d *decoder) entries(n *Node, f Field, v reflect.Value) {
	if !d.expect(n, f, Mapping) {
		return
	}
	v.Set(reflect.MakeSlice(v.Type(), len(n.Keys), len(n.Keys)))
	for i, key := range n.Keys {
		entry := v.Index(i)
		entry.FieldByName("Key").SetString(key.Text)
		entry.FieldByName("Pos").Set(reflect.ValueOf(key.Pos))
		f.Key = key.Text
		d.value(n.Items[i], f, entry.FieldByName("Value"))
	}
}

func (d *decoder) scalar(n *Node, f Field, v reflect.Value) {
	text, pos := n.textFor(v.Addr().Interface())
	if v.Type() == reflect.TypeFor[Location]() && n.Shape == Scalar && d.errs.Add(n.permit(f.Key, locate(text, pos))) {
		return
	}
	if !d.expect(n, f, Scalar) || !d.errs.Add(f.set(v, text, pos)) {
		return
	}
	switch {
	case v.CanInt():
		v.SetInt(1)
		if _, quantity := v.Addr().Interface().(Parser); quantity {
			v.SetInt(int64(time.Second))
		}
	case v.CanFloat():
		v.SetFloat(0.75) // which is also a share, an error and a confidence
	case f.Enum == nil:
		return
	}
	d.slips++
}

// Set parses text into this field of the struct that target points to, as if a file
// held it. It lets a command's flag stand for a key.
func (f Field) Set(target any, text string) error {
	var d decoder
	d.value(&Node{Shape: Scalar, Text: text}, f, reflect.ValueOf(target).Elem().FieldByIndex(f.index))
	return d.errs.Err()
}

func (f Field) set(v reflect.Value, text string, pos diag.Pos) error {
	if _, secret := v.Addr().Interface().(*Location); !secret && variable().MatchString(text) {
		return diag.Errorf(pos, "%s cannot take %s from the environment: only a path or an address can", f.Key, variable().FindString(text))
	}
	if f.Enum != nil && !slices.Contains(f.Enum, text) {
		return diag.Errorf(pos, "%s cannot be %q%s", f.Key, text, f.instead(text))
	}
	if parser, ok := v.Addr().Interface().(Parser); ok {
		if err := parser.ParseScalar(text, pos); diag.IsBadInput(err) {
			return err
		} else if err != nil {
			return diag.Errorf(pos, "%s: %v", f.Key, err)
		}
	} else if want := setPlain(v, text); want != "" {
		return diag.Errorf(pos, "%s must be %s, not %q", f.Key, want, text)
	}
	return f.checkRange(v, text, pos)
}

// setPlain parses a string, boolean or number, or says what it wanted instead.
func setPlain(v reflect.Value, text string) (want string) {
	switch v.Kind() {
	case reflect.Bool:
		yes := slices.Contains([]string{"true", "yes", "on"}, strings.ToLower(text))
		if !yes && !slices.Contains([]string{"false", "no", "off"}, strings.ToLower(text)) {
			return "true or false"
		}
		v.SetBool(yes)
	case reflect.Int:
		x, err := strconv.ParseFloat(strings.ReplaceAll(text, "_", ""), 64)
		if err != nil || x != math.Trunc(x) || math.Abs(x) > 1e15 {
			return "a whole number"
		}
		v.SetInt(int64(x))
	case reflect.Float64:
		x, err := strconv.ParseFloat(text, 64)
		if err != nil || math.IsNaN(x) || math.IsInf(x, 0) {
			return "a plain number, such as 0.5"
		}
		v.SetFloat(x)
	default:
		v.SetString(text)
	}
	return ""
}

func (f Field) checkRange(v reflect.Value, text string, pos diag.Pos) error {
	bound, err := strconv.ParseFloat(cmp.Or(f.Min, f.Above), 64)
	if err != nil {
		return nil // the field has no bound
	}
	switch x := v.Convert(reflect.TypeFor[float64]()).Float(); {
	case f.Above != "" && x <= bound:
		return diag.Errorf(pos, "%s must be more than %s, not %s", f.Key, f.Above, text)
	case x < bound:
		return diag.Errorf(pos, "%s must be at least %s, not %s", f.Key, f.Min, text)
	}
	return nil
}
