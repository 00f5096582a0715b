//go:build race

package search_test

// raceDetector slows the search tenfold, so the longest tests do less under it.
const raceDetector = true
