//go:build !darwin

package hardware

import "os"

// brand is what Windows calls the processor.
func brand() string { return os.Getenv("PROCESSOR_IDENTIFIER") }
