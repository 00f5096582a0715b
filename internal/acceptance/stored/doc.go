// Package stored opens what earlier releases wrote, as a user would: through the command. The files
// in its testdata never change. A new operator, function or version of a format adds its own, with -rewrite.
package stored
