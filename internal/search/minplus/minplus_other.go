//go:build !amd64

package minplus

func spread(s *Sweep, least []float64, from []Origin) { spreadPlainly(s, least, from) }

func gather(s *Sweep, limit float64) { gatherPlainly(s, limit) }
