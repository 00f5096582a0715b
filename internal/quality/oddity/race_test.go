//go:build race

package oddity

const raceDetector = true
