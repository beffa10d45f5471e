//go:build !unix

package dial

import "os/exec"

// killWithChildren leaves the default, which stops the command alone.
func killWithChildren(*exec.Cmd) {}
