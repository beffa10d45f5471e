package sqlite

import (
	"errors"
	"runtime/debug"

	"github.com/ncruces/go-sqlite3"
)

// A machine is what one connection's SQLite runs on. The library is SQLite compiled to WebAssembly and then to Go,
// so each connection has a heap and a C stack of its own, in one block of memory outside Go's.
type machine struct {
	env *sqlite3.ExtEnv
	// reserved is all that the block can grow to. It never moves.
	reserved     []byte
	stackPointer *int32
	libraryStack int32
	damaged      bool
}

const (
	wasmPage = 64 << 10
	// stackBytes holds the deepest expression that SQLite admits. The library's own 64 KiB end at 300 of its 1,000 levels.
	// Pages that are never touched take no memory.
	stackBytes = 2 << 20
)

// noExtension lets sqlite3.ExtensionInit hand over the environment, which the library gives to extensions only.
type noExtension struct{}

func (noExtension) Xsqlite3_extension_init(_, _, _ int32) int32 { return 0 }

func newMachine(db *sqlite3.Conn) (*machine, error) {
	m := new(machine)
	keep := func(env *sqlite3.ExtEnv) noExtension {
		m.env = env
		return noExtension{}
	}
	stack := func() (size, alignment, _, _ int64) { return stackBytes, wasmPage, 0, 0 }
	//lint:ignore SA1019 its successor needs Go 1.27
	if err := sqlite3.ExtensionInit(db, keep, stack); err != nil {
		return nil, err
	}
	m.reserved = m.env.Buf[:cap(m.env.Buf)]
	bottom := *m.env.X__memory_base()
	// Without this page, a stack that overflows would overwrite the heap. It is not the first, since
	// the search for a string's end reads a little past it.
	if err := protect(m.reserved[bottom+wasmPage:][:wasmPage], false); err != nil {
		return nil, err
	}
	m.stackPointer = m.env.X__stack_pointer()
	m.libraryStack, *m.stackPointer = *m.stackPointer, bottom+stackBytes
	return m, nil
}

// size is the memory that the machine has. It never shrinks.
func (m *machine) size() int { return len(m.env.Buf) }

// limit makes allocations fail that would take the machine past this size.
func (m *machine) limit(size int) { m.env.Max = int64(min(size, len(m.reserved)) / wasmPage) }

// halt stops the machine wherever it is, even inside one function call: its next access to memory faults.
// Another goroutine calls it, during run.
func (m *machine) halt() { protect(m.reserved, false) }

var (
	errOutOfMemory = errors.New("sqlite3: out of memory")
	errFault       = errors.New("SQLite touched memory that it may not")
)

// run turns a panic of the library into an error. The machine can then only be closed.
func (m *machine) run(work func() error) (err error) {
	defer debug.SetPanicOnFault(debug.SetPanicOnFault(true))
	returned := false
	defer func() {
		if returned {
			return
		}
		m.damaged = true
		cause := recover()
		if _, isFault := cause.(interface{ Addr() uintptr }); isFault {
			err = errFault
		} else if failure, ok := cause.(error); ok && failure.Error() == errOutOfMemory.Error() { // the library does not export it
			err = errOutOfMemory
		} else {
			panic(cause)
		}
	}()
	err = work()
	returned = true
	return err
}

// close runs SQLite's own orderly close only on a sound machine. The files and memory are released in any case,
// which to other users of the database is like a process that has died.
func (m *machine) close(orderly func()) {
	if m.env == nil {
		return
	}
	memory := m.env.Memory
	defer func() {
		memory.Close()
		m.env, m.damaged = nil, true
	}()
	protect(m.env.Buf, true)
	if !m.damaged {
		*m.stackPointer = m.libraryStack // on any other, the library takes the connection for damaged
		m.run(func() error {
			orderly()
			return nil
		})
	}
	m.run(m.env.Wrapper.Close)
}
