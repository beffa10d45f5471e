// Package contain keeps a panic in one goroutine from ending the process, and with it everybody's calls.
package contain

import (
	"errors"
	"fmt"
	"os"
	"runtime"
	"runtime/debug"

	"github.com/rs/zerolog"
)

// ErrPanicked stands for a panic that was logged.
var ErrPanicked = errors.New("a fault inside the gateway, which its log describes")

// Go runs work in a new goroutine.
func Go(work func()) { go Func(work)() }

// Func wraps work for whatever starts a goroutine by itself, such as a timer or a WaitGroup.
func Func(work func()) func() {
	return func() {
		defer Panic(nil)
		work()
	}
}

// Panic, when deferred, logs a panic and puts ErrPanicked into err, which may be nil.
func Panic(err *error) {
	cause := recover()
	if cause == nil {
		return
	}
	// Only the runtime's own messages are sure to hold no secret.
	description := fmt.Sprintf("%T", cause)
	if fault, ok := cause.(runtime.Error); ok {
		description = fault.Error()
	}
	log := zerolog.New(os.Stderr)
	log.Error().Timestamp().Str("panic", description).Bytes("stack", debug.Stack()).Msg("goroutine.panicked")
	if err != nil {
		*err = ErrPanicked
	}
}
