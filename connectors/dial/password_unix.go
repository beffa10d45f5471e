//go:build unix

package dial

import (
	"os/exec"
	"syscall"
)

// killWithChildren makes the end of cmd's context stop all that it started: a provider's tool is often a wrapper script.
func killWithChildren(cmd *exec.Cmd) {
	cmd.SysProcAttr = &syscall.SysProcAttr{Setpgid: true}
	cmd.Cancel = func() error { return syscall.Kill(-cmd.Process.Pid, syscall.SIGKILL) }
}
