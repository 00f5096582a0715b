package document_test

import (
	"testing"

	"github.com/weir/weir/internal/document"
)

func TestRedactHidesASecretThatBeginsWithAnother(t *testing.T) {
	t.Setenv("LOGIN", "weir")
	t.Setenv("PASS", "weir-s3cret")
	got := document.Location{Text: "https://${LOGIN}:${PASS}@host"}.Redact("weir may not use weir-s3cret")
	if want := "${LOGIN} may not use ${PASS}"; got != want {
		t.Errorf("got %q, want %q", got, want)
	}
}
