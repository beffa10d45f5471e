//go:build !linux

package testdb

import (
	"errors"
	"os/exec"
	"syscall"
)

func detached() *syscall.SysProcAttr { return nil }

func dropRoot(*exec.Cmd) error {
	return errors.New("database servers refuse to run as root: run the tests as another user")
}
