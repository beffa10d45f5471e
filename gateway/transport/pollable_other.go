//go:build !unix

package transport

import (
	"io"
	"os"
)

func pollable(file, _ *os.File) (polled io.ReadWriter, restore func()) { return file, func() {} }
