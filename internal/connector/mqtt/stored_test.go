package mqtt

import (
	"encoding/json"
	"testing"
)

func TestAStoredMarkIsRead(t *testing.T) {
	var m mark
	if err := json.Unmarshal([]byte(`{"client":"weir-1","messages":7}`), &m); err != nil || m != (mark{Client: "weir-1", Messages: 7}) {
		t.Errorf("got %+v: %v", m, err)
	}
}
