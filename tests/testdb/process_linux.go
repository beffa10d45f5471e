package testdb

import (
	"io/fs"
	"os"
	"os/exec"
	"path/filepath"
	"sync"
	"syscall"
)

const nobody = 65534

// detached keeps Ctrl-C from ending a helper before it has cleaned up.
func detached() *syscall.SysProcAttr { return &syscall.SysProcAttr{Setpgid: true} }

// inUserNamespace gives a process another user id and no privileges,
// yet lets it read the programs under root's home folder.
func inUserNamespace() *syscall.SysProcAttr {
	attr := detached()
	attr.Cloneflags = syscall.CLONE_NEWUSER
	attr.UidMappings = []syscall.SysProcIDMap{{ContainerID: 1, HostID: 0, Size: 1}}
	attr.GidMappings = []syscall.SysProcIDMap{{ContainerID: 1, HostID: os.Getegid(), Size: 1}}
	return attr
}

var haveUserNamespaces = sync.OnceValue(func() bool {
	probe := exec.Command("true")
	probe.SysProcAttr = inUserNamespace()
	return probe.Run() == nil
})

// dropRoot makes cmd run unprivileged. Containers often lack user namespaces:
// there it runs as nobody, and MCPOLYGLOT_CACHE must name a folder that all can read.
func dropRoot(cmd *exec.Cmd) error {
	if haveUserNamespaces() {
		cmd.SysProcAttr = inUserNamespace()
		return nil
	}
	cmd.SysProcAttr.Credential = &syscall.Credential{Uid: nobody, Gid: nobody}
	return filepath.WalkDir(cmd.Dir, func(path string, _ fs.DirEntry, err error) error {
		if err != nil {
			return err
		}
		return os.Lchown(path, nobody, nobody)
	})
}
