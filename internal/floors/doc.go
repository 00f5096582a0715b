// Package floors holds only a test, which turns the tables under "Floors" in
// docs/architecture.md into the linter's rules. So the order of packages stands
// once, where people read it.
package floors
