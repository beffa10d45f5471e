//go:build !linux

package brief

import "io"

func streamOf(d descriptor) io.ReadWriter { return d }
