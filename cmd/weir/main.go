// Command weir plans streaming workflows and runs them.
package main

import "github.com/weir/weir"

func main() { weir.Main() }
