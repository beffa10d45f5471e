//go:build !linux

package e2e

import "os/exec"

// dieWithParent has no counterpart outside Linux, where only the test's cleanup ends the process.
func dieWithParent(*exec.Cmd) {}
