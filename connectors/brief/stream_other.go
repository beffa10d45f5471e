//go:build !linux

package brief

import (
	"io"
	"os"
)

func streamOf(d descriptor) io.ReadWriter { return d }

func widen(*os.File) {}
