package flink

import (
	"encoding/json"
	"fmt"
	"strings"
	"testing"

	"github.com/weir/weir/internal/vitals"
)

func TestOnlyLiveJobsAreListed(t *testing.T) {
	onEachRelease(t, "running", func(r *replay) {
		r.inject(fault{ask: "/jobs/overview", old: `^\{"jobs":\[`, new: `$0{"jid":"a","name":"z","state":"RESTARTING"},{"jid":"b","state":"FAILED"},`})
		jobs, err := r.cluster.Jobs(r.Context())
		r.must(err)
		if text := fmt.Sprint(jobs); !strings.Contains(text, "{"+r.id+" visits RUNNING}") || !strings.HasSuffix(text, "{a z RESTARTING}]") || strings.Contains(text, "FAILED") {
			r.Error(text)
		}
	})
}

func TestAnAddressFromTheWebUINamesItsJob(t *testing.T) {
	id := strings.Repeat("ab", 16)
	for address, want := range map[string][2]string{
		"http://flink.test/":                                                            {"http://flink.test", ""},
		"http://flink.test/index.html#/overview":                                        {"http://flink.test", ""},
		"http://flink.test/#/job/running":                                               {"http://flink.test", ""},
		"http://flink.test/#/job/running/" + id + "/overview":                           {"http://flink.test", id},
		"http://flink.test/proxy/#/job/completed/" + id:                                 {"http://flink.test/proxy", id},
		"http://flink.test/?to=a/#/job/" + id + "/overview/" + strings.Repeat("cd", 16): {"http://flink.test/?to=a/", id},
		"http://flink.test/#/task-manager/" + id:                                        {"http://flink.test", ""},
	} {
		if cluster, job := SplitAddress(address); [2]string{cluster, job} != want {
			t.Errorf("%s is job %q at %s, want %q", address, job, cluster, want)
		}
	}
}

func TestAJobThatHasEndedIsSaidTo(t *testing.T) {
	onEachRelease(t, "running", func(r *replay) {
		r.inject(fault{ask: "/jobs/overview", old: `^\{"jobs":\[`, new: `$0{"jid":"0123456789","name":"visits","state":"FAILED"},`})
		_, err := r.cluster.Find(r.Context(), "01234")
		r.equal(err, `job 01234567 "visits" has ended: it is failed`)
		job, err := r.cluster.Find(r.Context(), r.id[:8])
		r.must(err)
		r.equal(job.State, "RUNNING")

		r.inject(fault{ask: "/jobs/overview", code: 404, new: "{}"})
		if _, err := r.cluster.Find(r.Context(), ""); !strings.Contains(fmt.Sprint(err), "at which Flink's web UI opens") {
			r.Error(err)
		}
	})
}

func TestARescaleNamesEveryVertex(t *testing.T) {
	onEachRelease(t, "running", func(r *replay) {
		v := r.vitals(fault{ask: "GET .*/resource-requirements", old: `"lowerBound":1,"upperBound":\d`, new: `"lowerBound":2,"upperBound":2`}).Vertices
		r.equal(r.job().Rescale(r.Context(), map[string]int{"other": 2}), `the job has no vertex "other"`)
		r.equal(r.job().Rescale(r.Context(), map[string]int{v[0].ID: -1}), "vertex "+v[0].ID+" cannot have -1 tasks")
		r.equal(r.cluster.Job("../jars").Rescale(r.Context(), nil), `"../jars" is not the id of a Flink job, which is 32 hexadecimal digits`)
		r.equal(r.sent, "[]")

		r.must(r.job().Rescale(r.Context(), map[string]int{v[0].ID: 1, v[1].ID: 7}))
		var sent requirements
		r.must(json.Unmarshal([]byte(r.sent[0]), &sent))
		r.equal([]requirement{sent[v[0].ID], sent[v[1].ID], sent[v[2].ID]}, "[{{1 1}} {{2 7}} {{2 2}}]")
	})
}

func TestACheckpointIsAwaited(t *testing.T) {
	onEachRelease(t, "running", func(r *replay) {
		r.must(r.job().Checkpoint(r.Context()))
		r.inject(fault{ask: `/checkpoints/\w{32}`, old: `"checkpointId":\d+`, new: `"failureCause":{"stack-trace":"java.io.IOException: the disk is full"}`})
		if err := r.job().Checkpoint(r.Context()); !strings.Contains(fmt.Sprint(err), "the disk is full") {
			r.Error(err)
		}
	})
}

func TestAdvice(t *testing.T) {
	id := strings.Repeat("ab", 16)
	overrides := func(indent string) string {
		return indent + "# " + id + ` is "look\nup"` + "\n" + indent + `pipeline.jobvertex-parallelism-overrides: "` + id + `:5"` + "\n"
	}
	for _, c := range []struct {
		obstacle   vitals.Obstacle
		kubernetes *vitals.Resource
		want       string
	}{
		{vitals.NoAdaptiveScheduler, nil, "restart the job from a savepoint:\n\n  jobmanager.scheduler: \"adaptive\"\n" + overrides("  ")},
		{vitals.ReactiveMode, nil, "Give the cluster 5 slots"},
		{vitals.ReactiveMode, &vitals.Resource{}, "      scheduler-mode: null\n"},
		{vitals.BatchJob, nil, "Submit its next run with:\n\n" + overrides("  ")},
		{vitals.OperatorAutoscaler, &vitals.Resource{Name: "shop", Namespace: "prod"}, `flinkdeployment shop --namespace prod --type merge --patch-file patch.yaml

  spec:
    flinkConfiguration:
      job.autoscaler.scaling.enabled: "false"
      weir.tune: "true"
` + overrides("      ")},
		{vitals.OperatorAutoscaler, &vitals.Resource{Name: "a; b", Namespace: "$(c)"}, "flinkdeployment NAME --type"},
		{"", nil, ""},
	} {
		s := &vitals.Snapshot{
			Engine: "Flink 1.20.5", Obstacle: c.obstacle, Kubernetes: c.kubernetes,
			Vertices: []vitals.Vertex{{ID: id, Name: "look\nup", Parallelism: 1}, {ID: "not\nan id", Parallelism: 1}},
		}
		got := Advice(s, map[string]int{id: 5, "not\nan id": 2})
		if !strings.Contains(got, c.want) || strings.Contains(got, "an id") || (got == "") != (c.obstacle == "") {
			t.Errorf("%s: got\n%s\nwant it to hold\n%s", c.obstacle, got, c.want)
		}
	}
}
