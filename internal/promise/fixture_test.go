package promise

import (
	"encoding/json"
	"fmt"
	"reflect"
	"testing"
)

func TestARenamedKeyIsLostAndANewOneIsNot(t *testing.T) {
	type part struct{ Rows []int }
	type first struct {
		part
		Name  string
		Parts map[string]*part `json:",omitempty"`
	}
	type second struct {
		part
		Title string
		Parts map[string]struct{ Count []int }
	}
	var full first
	new(filler).fill(reflect.ValueOf(&full).Elem(), nil)
	stored, _ := json.Marshal(full)
	if got := fmt.Sprint(lostBy[second](stored)); got != "[.Name .Parts.s7.Rows] <nil>" {
		t.Errorf("of %s it loses %s", stored, got)
	}
}
