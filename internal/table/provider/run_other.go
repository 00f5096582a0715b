//go:build !unix

package provider

import "os/exec"

func group(*exec.Cmd) (kill func()) { return func() {} }
