// Package draw shows what the other packages find: plans, runs, reports and process
// models, as text for people, as JSON, and as Mermaid and SVG. It returns what it
// makes, and prints nothing. Text that a user wrote is escaped for its medium: by
// prose.Printable for a terminal, label for Mermaid, and markup for SVG.
package draw
