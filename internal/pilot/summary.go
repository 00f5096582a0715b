package pilot

import (
	"time"

	"github.com/weir/weir/internal/platform"
)

// A Summary is what programs are told of a deployment: its [Record], less what serves only to reach and remove its parts.
type Summary struct {
	Name     string         `json:"name"`
	Workflow string         `json:"workflow"`
	Delivery string         `json:"delivery"`
	Started  time.Time      `json:"started,omitzero"`
	Ended    time.Time      `json:"ended,omitzero"`
	State    platform.State `json:"state"`
	Trouble  string         `json:"trouble,omitempty"`
	Jobs     []JobSummary   `json:"jobs"`
	Topics   []string       `json:"topics"`
	Pilot    string         `json:"pilot,omitempty"`
}

// A JobSummary is the same for a [JobRecord].
type JobSummary struct {
	Name         string         `json:"name"`
	Site         string         `json:"site,omitempty"`
	Platform     string         `json:"platform,omitempty"`
	Endpoint     string         `json:"endpoint,omitempty"`
	Operators    []string       `json:"operators"`
	State        platform.State `json:"state"`
	Trouble      string         `json:"trouble,omitempty"`
	Rows         int64          `json:"rows"`
	SpooledBytes int64          `json:"spooled_bytes"`
}

// Summary has its times in UTC, and no list that is nil.
func (r Record) Summary() Summary {
	s := Summary{r.Name, r.Workflow, r.Delivery, r.Started.UTC(), r.Ended.UTC(), r.State, r.Trouble, []JobSummary{}, []string{}, r.Pilot}
	for _, j := range r.Jobs {
		s.Jobs = append(s.Jobs, JobSummary{j.Name, j.Site, j.Platform, j.Endpoint, append([]string{}, j.Operators...), j.State, j.Trouble, j.Rows, j.SpooledBytes})
	}
	for _, topic := range r.Topics {
		s.Topics = append(s.Topics, topic.String())
	}
	return s
}

// Summaries is never nil.
func Summaries(records []Record) []Summary {
	all := make([]Summary, len(records))
	for i, r := range records {
		all[i] = r.Summary()
	}
	return all
}

// Over is [Record.Over].
func (s Summary) Over() bool { return Record{State: s.State}.Over() }
