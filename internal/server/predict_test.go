package server_test

import (
	"math"
	"net/http"
	"testing"
	"testing/fstest"

	"github.com/weir/weir/internal/service"
)

func TestTheNextStepIsPredicted(t *testing.T) {
	r := serve(t, nil)
	r.write("log.csv", "case,activity\n1,a\n1,b\n2,a\n2,b\n")
	r.call("POST /process/predict?log=log.csv&prefix=a", "").is(http.StatusOK, "predictions.0.next.0.activity=b")
	r.call("POST /process/predict", `{"log": "log.csv", "running_text": "case,activity\nx,a\nx,b\n", "top": 1}`).
		is(http.StatusOK, "predictions.0.case=x", "predictions.0.next.0.end=true")
	r.call("POST /process/predict", `{"log_text": "<log>\n<trace>"}`).is(http.StatusBadRequest, "errors.0.field=log_text", "errors.0.line=2")
	r.call("POST /process/predict", `{"log": "log.csv", "running_text": "a,b\n1,2\n"}`).is(http.StatusBadRequest, "errors.0.field=running_text")
	r.call("POST /process/predict", `{}`).is(http.StatusBadRequest, "errors.0.field=log")
	r.call("POST /process/predict?log=history:", "").is(http.StatusBadRequest, "errors.0.message=the store has no runs yet; weir run adds one each time")
	r.call("POST /process/predict?log=../log.csv", "").is(http.StatusBadRequest, "errors.0.field=log")
	r.call("POST /process/predict?log=log.csv&running=../log.csv", "").is(http.StatusBadRequest, "errors.0.field=running")
}

func TestAnUnsoundDraftGetsSuggestions(t *testing.T) {
	const example = "operators:\n- {name: a, type: source, from: a.csv}\n- {name: b, type: filter, input: a.late}\n- {name: c, type: sink, input: [b]}\n"
	r := serve(t, func(c *service.Config) { c.Examples = fstest.MapFS{"one.yaml": {Data: []byte(example)}} })
	a := r.call("POST /check", "operators:\n- {name: in, type: source}\n- {name: loop, type: nonsense, input: loop}\n- 7\n").is(http.StatusOK, "next.in.0.type=filter")
	if first, second := a.number("next.in.0.probability"), a.number("next.in.1.probability"); !(first > 0.5 && second > 0 && math.Abs(first+second-1) < 1e-9) {
		t.Errorf("got the probabilities %v and %v", first, second)
	}
}
