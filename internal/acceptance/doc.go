// Package acceptance tests Weir as a whole: through its command, against DuckDB on real
// data, and with random workflows whose rows no plan may change.
package acceptance
